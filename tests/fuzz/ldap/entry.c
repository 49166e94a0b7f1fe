/* The values in a user's entry, which that user may be able to write. */
#include "pam_facein/ldap/entry.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

void remark(const char *message)
{
    REQUIRE(is_harmless(message));
}

PARSER('v', ldap_value)
{
    static const struct lookup lookup = {
        .configuration.question = {.passkey_rp = "a", .ipa_passkey_rp = "b", .ssh_key_rp = "ssh:"},
        .user = "alice"};
    struct fi_credentials list = {0};
    struct harvest harvest = {.list = &list, .lookup = &lookup};

    for (size_t i = 0; i < FI_COUNT(sources); i++)
        take(&harvest, &sources[i], input);
    REQUIRE(list.count + harvest.damaged > 0 && list.count <= 2);
    for (size_t i = 0; i < list.count; i++)
        require_storable(&list.items[i]);
    fi_credentials_free(&list);
}
