/* facein-ldap's cached answers: only a fresh one to the same question is used. */
#include "pam_facein/ldap/cache.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

#define NOW 1767225600000
#define MAX_AGE 3600

int64_t wall_clock(void)
{
    return NOW;
}

PARSER('r', ldap_cache_record)
{
    static const struct lookup lookup = {.configuration.cache_max_age = MAX_AGE};
    char *const text = memcpy(fuzz_allocate(input.length + 1), input.text, input.length);
    struct record record = {.file = {text, input.length}};

    if (!parse_record(&record) || !explained(check_record(&record, &lookup, &fault)))
        return;
    REQUIRE(record.asked <= NOW && record.asked >= NOW - 1000L * MAX_AGE);
    REQUIRE(strcasestr(text, digest_of(&lookup.configuration.question).text) != NULL);
    REQUIRE(record.lines.length > 0 && record.lines.text[-1] == '\n');
    REQUIRE(record.lines.text + record.lines.length == text + input.length);
}
