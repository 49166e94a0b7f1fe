/* sudo's command line, on its way into the cue that the user approves. */
#include "pam_facein/module/caller.c" // NOLINT(bugprone-suspicious-include)

#include "common/channel/prompts.h"
#include "tests/fuzz/support/fuzz.h"

PARSER('s', sudo_command_line)
{
    char *const *const arguments = as_arguments(input);
    struct caller caller = {0};
    struct fi_challenge challenge = {0};

    const struct sudo_options options = sudo_options_in(input);
    const bool replaced = options.standard_input || options.prompt;
    if (arguments[0] != NULL && (strcmp(arguments[0], "-S") == 0 || arguments[0][0] == '/'))
        REQUIRE(replaced == (arguments[0][0] == '-') || strchr(arguments[0], '=') != NULL);
    join(caller.action, sizeof caller.action, input);
    REQUIRE(fi_challenge_describe(&challenge, "alice", "sudo", caller.action, &fault));
    REQUIRE(is_harmless(fi_approval_of(&challenge).text));
    /* No argument drops out of sight unremarked. */
    for (size_t i = 0; arguments[i] != NULL; i++)
        REQUIRE(challenge.action_shortened || strstr(challenge.action, arguments[i]) != NULL);
}
