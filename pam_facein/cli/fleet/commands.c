#include "pam_facein/cli/command.h"

const struct cli_group cli_fleet_commands = {
    "Moving in, and many machines",
    (const struct cli_command *const[]){NULL},
};
