/* facein-ldap's settings. */
#include "pam_facein/ldap/configuration.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

static bool is_one_filter(const char *filter)
{
    int depth = 0;

    for (const char *at = filter; *at != '\0'; at++) {
        depth += (*at == '(') - (*at == ')');
        if ((depth <= 0) != (at[1] == '\0'))
            return false;
    }
    return depth == 0;
}

PARSER('c', ldap_configuration)
{
    struct configuration configuration = {.timeout = DEFAULT_TIMEOUT};

    if (!explained(parse(&configuration, input, &fault)))
        return;
    REQUIRE(configuration.server_count >= 1 && configuration.server_count <= SERVERS_MAX);
    REQUIRE(configuration.timeout >= 1 && configuration.timeout <= FI_SECONDS_MAX);
    REQUIRE(configuration.cache_max_age <= CACHE_DAYS_MAX * DAY && configuration.ca_file[0] == '/');
    REQUIRE(is_one_filter(configuration.question.filter));
    REQUIRE(strpbrk(configuration.question.user_attribute, "()*=\\") == NULL);
}
