/* The services that start a session here, and whether each hands over the keyring's password. */
#ifndef FACEIN_CLI_KEYRING_LOGINS_H
#define FACEIN_CLI_KEYRING_LOGINS_H

#include "pam_facein/cli/enable/state.h"

/* Adds the argument keyring to those services, or takes it away, as the seals now call for. */
FI_CHECKED bool logins_follow_seals(struct fi_fault *fault);
/* Why an enabled one does not hand it over, with the remedy; NULL if it does. */
const char *login_withholds_keyring(const struct service_state *state);
/* Says of each what it will do. */
void logins_tell(void);

#endif
