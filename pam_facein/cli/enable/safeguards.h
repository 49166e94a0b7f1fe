/* What must hold before a service is left with no way in but a key. */
#ifndef FACEIN_CLI_ENABLE_SAFEGUARDS_H
#define FACEIN_CLI_ENABLE_SAFEGUARDS_H

#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/sshd.h"
#include "pam_facein/cli/stack/plan.h"

/* Prints each danger with its remedy, and returns how many forbid going on without --force. */
size_t safeguards_report(const struct stack_plan *plan, const struct fi_settings *settings,
                         const struct people *people, const struct sshd_settings *sshd,
                         const char *way_back);

#endif
