#ifndef FACEIN_PROVER_SANDBOX_H
#define FACEIN_PROVER_SANDBOX_H

#include <stdbool.h>

#include "common/base/attributes.h"

/* Gives up whatever a setuid or setgid caller lent us, leaving the rights of who ran it. */
FI_CHECKED bool sandbox_become_caller(void);
/* Drops root's ids, if held, and every system call but those on open descriptors and memory. */
FI_CHECKED bool sandbox_enter(void);

#endif
