/* The phone's part of 'facein enroll': a new passkey, and the topic for notifications. */
#ifndef FACEIN_CLI_WEB_PASSKEY_H
#define FACEIN_CLI_WEB_PASSKEY_H

#include "common/proof/credential.h"

/* Has the phone make a passkey and prove it. Sets all of the credential but its label. */
FI_CHECKED bool passkey_create(struct fi_credential *made, const char *user,
                               struct fi_fault *fault);
/* Shows the topic of a user who has a passkey, drawing one first if they have none. */
FI_CHECKED bool passkey_subscribe(const char *user, struct fi_fault *fault);

#endif
