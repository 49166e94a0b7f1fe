/* Registering the attached key, for 'facein enroll' and 'facein setup'. */
#ifndef FACEIN_CLI_KEYS_ENROLL_H
#define FACEIN_CLI_KEYS_ENROLL_H

#include "common/proof/credential.h"
#include "pam_facein/cli/ui/command.h"

struct enrolment {
    const char *user;  /* NULL: who ran sudo */
    const char *label; /* NULL: a stored credential's own or "key", numbered if need be */
    const struct fi_suite *suite; /* NULL: a stored credential's, or es256 */
    uint32_t expires;
    bool no_store;
    bool web; /* a phone's passkey, and not the attached key */
};

FI_CHECKED bool enroll_key(const struct enrolment *enrolment, struct fi_fault *fault);
/* The value of --type, or NULL if there is none. Exits for a mistake. */
const struct fi_suite *enroll_suite_named(const struct cli_call *call, const char *type);

#endif
