/* Why a remote session has no forwarded agent. */
#ifndef FACEIN_SYSTEM_FORWARDING_H
#define FACEIN_SYSTEM_FORWARDING_H

#include "common/base/reason.h"

/* Whether this is a session of sshd's that was given no agent socket. */
bool fi_forwarding_is_missing(void);
/* Fails for the given reason, with the likeliest cause of that and its remedy. */
bool fi_forwarding_explain(struct fi_fault *fault, enum fi_reason reason);

#endif
