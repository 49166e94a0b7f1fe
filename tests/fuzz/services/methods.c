/* sshd's AuthenticationMethods, which doctor and enable each read for themselves. */
#include "pam_facein/cli/care/check_sshd.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

PARSER('k', authentication_methods)
{
    struct sshd_settings settings = {.public_key = true};

    if (fi_span_copy(input, settings.methods, sizeof settings.methods))
        REQUIRE(!admits_by_key_file(&settings) || !sshd_demands_facein(&settings));
}
