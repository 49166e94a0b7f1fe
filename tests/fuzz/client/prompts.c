/* What a server puts in ssh's prompts. */
#include "pam_facein/cli/ssh/answer_prompt.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

PARSER('p', prompt)
{
    const struct fi_span prompt = fi_span_of(as_string(input));
    const struct fi_span found = fi_prompt_challenge(prompt);
    char shown[PROMPT_SIZE];

    clean(shown, prompt, true);
    REQUIRE(is_harmless_lines(shown));
    for (const char *end = strchr(shown, '\n'); end != NULL; end = strchr(end + 1, '\n'))
        REQUIRE(end[1] == '>' || end[1] == '\0');
    if (found.length == 0)
        return;
    REQUIRE(found.text >= prompt.text && found.text + found.length <= prompt.text + prompt.length);
    REQUIRE(strncmp(found.text, FI_CHALLENGE_MARKER, strlen(FI_CHALLENGE_MARKER)) == 0);
    if (explained(fi_challenge_parse(&(struct fi_challenge){0}, found, &fault)))
        REQUIRE(is_harmless(as_string(found)));
}
