/* The users whose password 'facein forget-password' removed; see facein-enable(1). */
#ifndef FACEIN_CLI_ENABLE_FORGOTTEN_H
#define FACEIN_CLI_ENABLE_FORGOTTEN_H

#include "common/system/atomic_file.h"

/* The directory is the one that edits_lock gives. */
FI_CHECKED bool forgotten_add(const struct fi_directory *directory, const char *user,
                              struct fi_fault *fault);
/* Calls visit with each such user who still exists and has no password, until it fails. */
FI_CHECKED bool forgotten_each(bool (*visit)(void *context, const char *user,
                                             struct fi_fault *fault),
                               void *context, struct fi_fault *fault);

#endif
