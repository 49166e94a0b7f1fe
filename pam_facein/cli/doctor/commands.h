#ifndef FACEIN_CLI_DOCTOR_COMMANDS_H
#define FACEIN_CLI_DOCTOR_COMMANDS_H

#include "pam_facein/cli/ui/command.h"

extern const struct cli_command cli_setup;
extern const struct cli_command cli_doctor;

#endif
