#ifndef FACEIN_CLI_CARE_COMMANDS_H
#define FACEIN_CLI_CARE_COMMANDS_H

#include "pam_facein/cli/command.h"

extern const struct cli_command cli_setup;
extern const struct cli_command cli_doctor;

#endif
