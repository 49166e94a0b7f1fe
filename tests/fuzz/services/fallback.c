/* The module's look at its own PAM file, which decides how it words a failure. */
#include "pam_facein/module/fallback.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

PARSER('w', own_rule)
{
    struct search search = {.result = "authinfo_unavail"};
    struct fi_span line;

    for (struct fi_lines lines = fi_lines_over(input); fi_lines_next(&lines, &line);)
        read_line(&search, line);
    REQUIRE(search.fallback == FALLBACK_UNKNOWN ||
            memmem(input.text, input.length, "pam_facein.so", 13) != NULL);
}
