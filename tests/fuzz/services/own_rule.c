/* The module's look at its own PAM file, which decides how the SSH prompt is worded. */
#include "pam_facein/module/own_rule.c" // NOLINT(bugprone-suspicious-include)

#include <string.h>

#include "tests/fuzz/support/fuzz.h"

PARSER('w', own_rule)
{
    if (own_rule_is_required(input))
        REQUIRE(strlen(as_string(input)) < input.length ||
                strcasestr(as_string(input), "pam_facein.so") != NULL);
}
