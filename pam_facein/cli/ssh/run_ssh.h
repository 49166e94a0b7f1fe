#ifndef FACEIN_CLI_SSH_RUN_SSH_H
#define FACEIN_CLI_SSH_RUN_SSH_H

#include <signal.h>

#include "pam_facein/cli/ssh/ssh_options.h"

#define SSH_FAILED 255 /* ssh's own status for an error */

/* Holds back the signals that would end us before the session's directory is removed. */
void run_ssh_hold_signals(sigset_t *before);
/* Runs ssh, serving the agent's connections meanwhile, and returns its status or -signal. */
int run_ssh(const struct arguments *ssh, const sigset_t *before, int listener,
            const char *users_agent);
/* Ends us as that signal ended ssh, which is what stops a shell's loop; else gives a status. */
int run_ssh_die_of(int number);

#endif
