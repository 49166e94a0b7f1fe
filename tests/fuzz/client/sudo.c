/* sudo's command line, on its way into the cue that the user approves. */
#include <string.h>

#include "common/channel/prompts.h"
#include "common/formats/command_line.h"
#include "tests/fuzz/support/fuzz.h"

PARSER('s', sudo_command_line)
{
    char *const *const arguments = as_arguments(input);
    char action[FI_ACTION_MAX + 2] = "";
    struct fi_challenge challenge = {0};

    const struct fi_sudo_options options = fi_sudo_options_in(input);
    const bool replaced = options.standard_input || options.prompt;
    if (arguments[0] != NULL && (strcmp(arguments[0], "-S") == 0 || arguments[0][0] == '/'))
        REQUIRE(replaced == (arguments[0][0] == '-'));
    fi_append_arguments(action, sizeof action, input);
    REQUIRE(fi_challenge_describe(&challenge, "alice", "sudo", action, &fault));
    REQUIRE(is_harmless(fi_approval_of(&challenge).text));
    /* No argument drops out of sight unremarked. */
    for (size_t i = 0; arguments[i] != NULL; i++)
        REQUIRE(challenge.action_shortened || strchr(arguments[i], '\'') != NULL ||
                strstr(challenge.action, arguments[i]) != NULL);
}
