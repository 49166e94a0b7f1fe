#include "pam_facein/cli/doctor/commands.h"

const struct cli_group cli_care_commands = {
    "Setting up and checking",
    (const struct cli_command *const[]){&cli_setup, &cli_doctor, NULL},
};
