/* What doas.conf may do to a doas that asks for a key. */
#ifndef FACEIN_CLI_ENABLE_DOAS_SAFEGUARDS_H
#define FACEIN_CLI_ENABLE_DOAS_SAFEGUARDS_H

#include "pam_facein/cli/machine/people.h"

/* Prints whatever would let somebody past the key, and returns whether there is any. */
bool doas_report_dangers(const struct people *people, bool keep_cache);

#endif
