#include "pam_facein/cli/command.h"

const struct cli_group cli_care_commands = {
    "Setting up and checking",
    (const struct cli_command *const[]){NULL},
};
