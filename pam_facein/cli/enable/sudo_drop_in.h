/* The sudoers file that turns sudo's cache off. */
#ifndef FACEIN_CLI_ENABLE_SUDO_DROP_IN_H
#define FACEIN_CLI_ENABLE_SUDO_DROP_IN_H

#include "pam_facein/cli/stack/edits.h"

#define SUDOERS_DROP_IN_DIRECTORY "/etc/sudoers.d"
#define SUDOERS_DROP_IN_NAME "zz-facein" /* the last value of a setting wins */
/* A stored format: later releases must still know it for ours. */
#define SUDOERS_NO_CACHE "Defaults timestamp_timeout=0"

/* Not wanted: our lines go, and the file too unless somebody has added to it. */
FI_CHECKED bool sudoers_plan(struct edits *edits, bool wanted, struct fi_fault *fault);
/* Has questions about sudo answered as if the edits were made, until sudo_suppose(NULL). */
void sudoers_suppose(const struct edits *edits);
/* Has the visudo of each installed sudo read a planned file, before it can break sudo. */
FI_CHECKED bool sudoers_check(const struct edit *edit, struct fi_fault *fault);

#endif
