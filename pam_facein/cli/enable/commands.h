/* The commands that change which services take a key. */
#ifndef FACEIN_CLI_ENABLE_COMMANDS_H
#define FACEIN_CLI_ENABLE_COMMANDS_H

#include "pam_facein/cli/ui/command.h"

extern const struct cli_command cli_forget_password;

#endif
