/* The system log's record of what a command changed. */
#ifndef FACEIN_CLI_MACHINE_AUDIT_H
#define FACEIN_CLI_MACHINE_AUDIT_H

#include "common/proof/credential.h"

/* Writes a key=value line to syslog, with who asked. Fields are names and values, then NULL. */
void cli_audit(const char *event, const char *const *fields);
void audit_credential(const char *event, const char *user, const struct fi_credential *credential);

#endif
