/* Sealing a keyring's password to the attached key. It needs root, asks, and prints as it goes. */
#ifndef FACEIN_CLI_KEYRING_SEALING_H
#define FACEIN_CLI_KEYRING_SEALING_H

#include "pam_facein/cli/machine/people.h"

/* What to do if the password that is typed may admit to the account. */
enum if_live {
    LIVE_IS_REFUSED,
    LIVE_IS_HANDED_OVER,
    LIVE_IS_ABOUT_TO_GO, /* sealed, and withheld by the module while it still admits */
};

FI_CHECKED bool keyring_seal(const struct person *person, enum if_live if_live,
                             struct fi_fault *fault);

#endif
