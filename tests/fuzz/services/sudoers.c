/* sudo's listing of a user's rules and defaults. */
#include "pam_facein/cli/care/check_sudo.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

PARSER('l', sudo_listing)
{
    const struct fi_file listing = {as_string(input), strnlen(input.text, input.length)};
    struct findings findings = {0};

    check_listing(&findings, "alice", &listing, true);
    REQUIRE(findings.count >= 1 || strstr(listing.text, TIMEOUT) != NULL);
    REQUIRE(waiver(&listing).length > 0 || strstr(listing.text, "NOPASSWD:") == NULL ||
            strchr(listing.text, '#') != NULL);
    for (size_t i = 0; i < findings.count; i++)
        REQUIRE(is_harmless(findings.items[i].message) && is_harmless(findings.items[i].remedy));
    findings_free(&findings);
}
