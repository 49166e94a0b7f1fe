#ifndef FACEIN_CLI_IMPORT_COMMANDS_H
#define FACEIN_CLI_IMPORT_COMMANDS_H

#include "pam_facein/cli/ui/command.h"

extern const struct cli_command cli_add;
extern const struct cli_command cli_import;
extern const struct cli_command cli_export;
extern const struct cli_command cli_sync;

#endif
