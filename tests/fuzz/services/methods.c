/* sshd's AuthenticationMethods: what is concluded from it never contradicts itself. */
#include "pam_facein/cli/machine/sshd.h"
#include "tests/fuzz/support/fuzz.h"

PARSER('k', authentication_methods)
{
    struct sshd_settings settings = {.public_key = true};

    if (!fi_span_copy(input, settings.methods, sizeof settings.methods))
        return;
    const struct sshd_methods methods = sshd_methods_of(&settings);
    REQUIRE(!methods.key_file_admits || !methods.demands_facein);
    REQUIRE(!methods.facein_alone || (methods.demands_facein && !methods.offers_password));
}
