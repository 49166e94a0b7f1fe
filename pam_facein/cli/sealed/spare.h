/* A spare key as a backup: it holds the secret half of an X25519 pair, sealed like an entry. */
#ifndef FACEIN_CLI_SEALED_SPARE_H
#define FACEIN_CLI_SEALED_SPARE_H

#include "pam_facein/cli/sealed/shelf.h"

/* Makes an attached key other than the daily one a spare, or finds that it is one. */
FI_CHECKED bool spare_add(struct age_recipient *recipient, struct store *store,
                          struct fi_fault *fault);
/* Opens the secret half of whichever spare is attached. */
FI_CHECKED bool spare_open(struct age_identity *identity, struct store *store,
                           const struct fi_credentials *spares, struct fi_fault *fault);

#endif
