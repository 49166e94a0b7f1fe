/* Registering the attached key, for 'facein enroll' and 'facein setup'. */
#ifndef FACEIN_CLI_KEYS_ENROLL_H
#define FACEIN_CLI_KEYS_ENROLL_H

#include "common/proof/credential.h"

struct enrolment {
    const char *user;  /* NULL: who ran sudo */
    const char *label; /* NULL: "key", numbered if need be */
    const struct fi_suite *suite;
    uint32_t expires;
    bool web; /* a phone's passkey, and not the attached key */
};

FI_CHECKED bool enroll_key(const struct enrolment *enrolment, struct fi_fault *fault);

#endif
