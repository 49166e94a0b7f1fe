/* Making planned edits, with the checks and reloads that sudo and sshd need in between. */
#ifndef FACEIN_CLI_ENABLE_APPLY_H
#define FACEIN_CLI_ENABLE_APPLY_H

#include "pam_facein/cli/stack/edits.h"

/* The caller holds the lock. After a failure, what was already changed is taken back. */
FI_CHECKED bool apply_enabling(const struct edits *edits, bool sshd_only, struct fi_fault *fault);
/* The caller holds the lock. What was done before a failure stays done. */
FI_CHECKED bool apply_disabling(const struct edits *edits, struct fi_fault *fault);

#endif
