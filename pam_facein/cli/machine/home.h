/* Looking into homes, which on NFS or behind FUSE open to their owners and not to root. */
#ifndef FACEIN_CLI_MACHINE_HOME_H
#define FACEIN_CLI_MACHINE_HOME_H

#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/program.h"

/* As openat. If root is refused, this tries again as the owner. */
int home_open(int directory, const char *name, int flags, uid_t owner);

/* Whether the account has a key file that is not empty, wherever sshd may look for one. */
enum answer home_has_ssh_keys(const struct account *account);

#endif
