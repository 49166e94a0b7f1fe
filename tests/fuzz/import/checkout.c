/* A user's file in the checkout that sync reads: either it is refused, or every line is sound. */
#include "pam_facein/cli/import/checkout.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

PARSER('c', file_in_a_checkout)
{
    struct checkout checkout = {.path = SCRATCH, .revoked = &(struct fi_revoked){0}};
    struct fi_credentials stored = {0};
    struct fi_damage damage = {0};
    struct fi_user_file file = {0};

    files_reset();
    put_span(SCRATCH "/alice", input);
    REQUIRE(checkout_open(&checkout, &fault));
    output_collect();
    const bool sound = checkout_read(&checkout, "alice", "alice", &file);
    const char *const complaints = output_collected();
    REQUIRE(is_harmless_lines(complaints) && sound == (complaints[0] == '\0'));
    REQUIRE(explained(checkout_sound(&checkout, &fault)) == sound);
    REQUIRE(fi_credentials_parse(&stored, fi_file_span(&file.file), "alice", &damage, &fault));
    REQUIRE(damage.count == 0 && stored.count == file.credentials.count);
    fi_credentials_free(&stored);
    fi_user_file_free(&file);
    checkout_close(&checkout);
}
