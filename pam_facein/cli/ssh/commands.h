/* The commands for the machine where the key is, when the PAM stack is on another. */
#ifndef FACEIN_CLI_SSH_COMMANDS_H
#define FACEIN_CLI_SSH_COMMANDS_H

#include "common/proof/challenge.h"
#include "pam_facein/cli/ui/command.h"

extern const struct cli_command cli_keygen;
extern const struct cli_command cli_ssh;
extern const struct cli_command cli_prove;
extern const struct cli_command cli_askpass;
extern const struct cli_command cli_known_hosts;

/* The command that this program is when started under another name; NULL for "facein". */
const struct cli_command *remote_program(const char *name);
/* The last challenge in some text, such as a prompt; empty if there is none. */
struct fi_span remote_find_challenge(struct fi_span text);

#endif
