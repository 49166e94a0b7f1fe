/* Credential lines and passkey values. */
#include "common/base/encoding.h"
#include "common/formats/passkey.h"
#include "common/registry/registry_edit.h"
#include "tests/fuzz/support/fuzz.h"

PARSER('l', credential_line)
{
    struct fi_credential credential, cut;

    if (!explained(fi_credential_parse(&credential, input, &fault)))
        return;
    require_storable(&credential);
    /* A line cut short counts only if it has lost nothing. */
    for (input.length -= input.length / 8; input.length > 0; input.length -= input.length / 8 + 1)
        REQUIRE(!fi_credential_parse(&cut, input, &fault) || credentials_equal(&cut, &credential));

    struct fi_credential twin = credential;
    fi_credential_unique_label(&twin, &(struct fi_credentials){&credential, 1});
    REQUIRE(strcmp(twin.label, credential.label) != 0);
    require_storable(&twin);
}

PARSER('f', registry_file)
{
    struct fi_lines lines = fi_lines_over(input);
    struct fi_damage damage = damage_checker();
    struct fi_credentials list = {0};
    struct fi_span line;
    size_t count = 0;

    REQUIRE(fi_credentials_parse(&list, input, "alice", &damage, &fault));
    while (fi_lines_next(&lines, &line))
        count++;
    REQUIRE(list.count + damage.count == count && list.count <= FI_CREDENTIALS_MAX);
    explained(fi_registry_explain(&list, &damage, &fault));
    REQUIRE((fault.reason == FI_UNENROLLED) == (count == 0));
    fi_credentials_free(&list);
}

PARSER('n', user_name)
{
    const char *const name = as_string(input);

    if (explained(fi_registry_name_valid(name, &fault)))
        REQUIRE(name[0] != '\0' && name[0] != '.' && strchr(name, '/') == NULL &&
                is_harmless(name));
}

static void check_passkey(struct fi_span value)
{
    struct fi_credential credential;

    if (!explained(fi_passkey_parse(&credential, value, "example.com", &fault)))
        return;
    require_storable(&credential);
    REQUIRE(fi_credential_serves(&credential, FI_ROUTE_LOCAL));
}

PARSER('p', passkey)
{
    check_passkey(input);
}

PARSER('q', passkey_key_bytes)
{
    char value[2048] = "passkey:AAAA,";

    if (fi_base64_append(value, sizeof value, as_bytes(input), FI_BASE64_PADDED))
        check_passkey(fi_span_of(value));
}
