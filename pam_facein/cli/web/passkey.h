/* The phone's part of 'facein enroll' and 'facein test'. */
#ifndef FACEIN_CLI_WEB_PASSKEY_H
#define FACEIN_CLI_WEB_PASSKEY_H

#include "pam_facein/cli/keys/key_session.h"

/* Has the phone make a passkey and prove it. Sets all of the credential but its label. */
FI_CHECKED bool passkey_create(struct fi_credential *made, const char *user,
                               struct fi_fault *fault);
/* As key_prove(), on route web. */
FI_CHECKED bool passkey_prove(struct key_round *round, struct fi_fault *fault);
/* Shows the topic of a user who has a passkey, drawing one first if they have none. */
FI_CHECKED bool passkey_subscribe(const char *user, struct fi_fault *fault);

#endif
