/* What sudoers may do to a sudo that asks for a key. */
#ifndef FACEIN_CLI_ENABLE_SUDO_SAFEGUARDS_H
#define FACEIN_CLI_ENABLE_SUDO_SAFEGUARDS_H

#include "pam_facein/cli/machine/people.h"

/* Prints whatever could lock somebody out or let them past the key, and returns whether any. */
bool sudo_report_dangers(const struct people *people, bool keep_cache);
/* Warns unless the cache is seen to be off, and returns whether it warned. */
bool sudo_report_cache(void);

#endif
