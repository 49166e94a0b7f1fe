/* What sshd's own settings do to a login by key. */
#ifndef FACEIN_CLI_ENABLE_SSHD_SAFEGUARDS_H
#define FACEIN_CLI_ENABLE_SSHD_SAFEGUARDS_H

#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/sshd.h"

/* Prints each danger with its remedy, and returns how many count against --only. */
size_t sshd_report_dangers(const struct sshd_settings *sshd, const struct fi_settings *settings,
                           const struct people *people, bool only);

#endif
