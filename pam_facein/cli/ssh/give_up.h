/*
 * Leaving a login that cannot succeed. ssh takes an askpass's failure for an empty answer, and
 * sshd counts that against the address; it counts far less for leaving at the prompt.
 */
#ifndef FACEIN_CLI_SSH_GIVE_UP_H
#define FACEIN_CLI_SSH_GIVE_UP_H

#include <stdbool.h>
#include <sys/types.h>

/* No proof could be had. Ends that ssh if the server demands one, and else lets it skip. */
void give_up_on_challenge(pid_t ssh, bool key_required);
/* Nobody can be asked the server's question. Ends that ssh if it came to this by skipping. */
void give_up_on_question(pid_t ssh);
/* Whether an ssh of this session was ended so. */
bool give_up_happened(void);

#endif
