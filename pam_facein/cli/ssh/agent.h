/* The agent that 'facein ssh' forwards. It holds no key and signs nothing. */
#ifndef FACEIN_CLI_SSH_AGENT_H
#define FACEIN_CLI_SSH_AGENT_H

#include <sys/types.h>

#include "common/base/reason.h"

/* Binds the session's socket. -1 on failure. */
int agent_listen(struct fi_fault *fault);
/* Serves one connection from that ssh. Other requests go to users_agent, unless it is empty. */
void agent_serve(int socket, pid_t ssh, const char *users_agent);

#endif
