/* A spare key as a backup: it holds the secret half of an X25519 pair, sealed like an entry. */
#ifndef FACEIN_CLI_SEALED_SPARE_H
#define FACEIN_CLI_SEALED_SPARE_H

#include "pam_facein/cli/sealed/shelf.h"

/* A spare's pairs are those of its sealed half, newest first. Wipe it after use. */
struct spare {
    struct fi_credential credential;
    struct age_identities pairs;
};

/* Makes an attached key other than the daily one a spare, or finds that it is one. */
FI_CHECKED bool spare_add(struct age_recipient *recipient, struct store *store,
                          struct fi_fault *fault);
/* Opens the secret half of whichever spare is attached. */
FI_CHECKED bool spare_open(struct spare *spare, struct store *store,
                           const struct fi_credentials *spares, struct fi_fault *fault);
/* A public key of the spare's that root has recorded, or else a new one, for a touch. */
FI_CHECKED bool spare_recipient(struct age_recipient *recipient, struct spare *spare,
                                struct store *store, struct fi_fault *fault);

#endif
