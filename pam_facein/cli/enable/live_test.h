/* Seeing a key admit, through the installed module, before any stack relies on it. */
#ifndef FACEIN_CLI_ENABLE_LIVE_TEST_H
#define FACEIN_CLI_ENABLE_LIVE_TEST_H

#include "pam_facein/cli/enable/rehearsal.h"
#include "pam_facein/cli/machine/people.h"

/*
 * Uses the named user's key, or that of who ran sudo, or else any administrator's: in a rehearsal
 * or, failing that, on FaceIn's line alone. For sshd, which only a client can try, it checks that
 * such a person is enrolled.
 */
FI_CHECKED bool live_test(const struct rehearsal *rehearsal, const char *user,
                          const struct people *people, struct fi_fault *fault);

#endif
