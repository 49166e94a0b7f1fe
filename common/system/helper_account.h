/* The system account of a helper that talks to the network. */
#ifndef FACEIN_SYSTEM_HELPER_ACCOUNT_H
#define FACEIN_SYSTEM_HELPER_ACCOUNT_H

#include "common/system/supervisor.h"

/* Sets the ids, unless root, nobody or the caller shares them. The manual page is for advice. */
FI_CHECKED bool fi_launch_as(struct fi_launch *launch, const char *account, const char *manual,
                             uid_t caller, struct fi_fault *fault);

#endif
