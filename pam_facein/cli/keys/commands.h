/* The commands that manage this machine's registry of keys. */
#ifndef FACEIN_CLI_KEYS_COMMANDS_H
#define FACEIN_CLI_KEYS_COMMANDS_H

#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/ui/command.h"

extern const struct cli_command cli_status_command;
extern const struct cli_command cli_enroll;
extern const struct cli_command cli_list;
extern const struct cli_command cli_revoke;
extern const struct cli_command cli_test;

struct enrolment {
    const char *user;  /* NULL: who ran sudo */
    const char *label; /* NULL: "key", numbered if need be */
    const struct fi_suite *suite;
    uint32_t expires;
};

/* All of 'facein enroll' but its arguments. */
FI_CHECKED bool enroll_key(const struct enrolment *enrolment, struct fi_fault *fault);
/* Writes the syslog line for a change to the registry. */
void audit_credential(const char *event, const char *user, const struct fi_credential *credential);

#endif
