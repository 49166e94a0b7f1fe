/* The "passkey:ID,KEY" values that SSSD and FreeIPA keep in a directory. */
#ifndef FACEIN_FORMATS_PASSKEY_H
#define FACEIN_FORMATS_PASSKEY_H

#include "common/proof/credential.h"

#define FI_PASSKEY_PREFIX "passkey:"

/*
 * Reads one value as a credential labelled "passkey". A value does not record its RP ID, which is
 * usually the domain's name. One that cannot be used fails with FI_BAD_INPUT and the cause.
 */
FI_CHECKED bool fi_passkey_parse(struct fi_credential *credential, struct fi_span value,
                                 const char *rp_id, struct fi_fault *fault);

/* As fi_credential_set_key, but also takes libfido2's form of a P-256 key: X and Y alone. */
FI_CHECKED bool fi_passkey_set_raw_key(struct fi_credential *credential,
                                       const struct fi_suite *suite, struct fi_bytes key,
                                       struct fi_fault *fault);

#endif
