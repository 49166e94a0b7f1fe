#include "pam_facein/cli/command.h"

const struct cli_group cli_remote_commands = {
    "Other machines",
    (const struct cli_command *const[]){NULL},
};
