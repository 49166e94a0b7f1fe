#include "pam_facein/cli/command.h"

const struct cli_group cli_services_commands = {
    "Turning it on and off",
    (const struct cli_command *const[]){NULL},
};
