/* The record of sshd's host keys, to which the routes ssh and agent bind their proofs. */
#ifndef FACEIN_CLI_ENABLE_HOST_RECORD_H
#define FACEIN_CLI_ENABLE_HOST_RECORD_H

#include "pam_facein/cli/machine/sshd.h"
#include "pam_facein/cli/stack/edits.h"

/* Unless asked to begin one, this plans a record only where there is one or the module needs it. */
FI_CHECKED bool host_record_plan(struct edits *edits, const struct sshd_settings *sshd, bool begin,
                                 struct fi_fault *fault);
FI_CHECKED bool host_record_plan_removal(struct edits *edits, struct fi_fault *fault);
/* Warns if, with the record, this value of host_keys= may still miss a key that sshd serves. */
bool host_record_report(const struct sshd_settings *sshd, const char *service, const char *pattern);

#endif
