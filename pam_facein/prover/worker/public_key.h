/* A key that cannot list its credentials still signs with them, which shows their public keys. */
#ifndef FACEIN_PROVER_WORKER_PUBLIC_KEY_H
#define FACEIN_PROVER_WORKER_PUBLIC_KEY_H

#include "common/proof/suite.h"

/*
 * One of the fi_es256.readings public keys that an ECDSA signature fits (SEC 1, 4.1.6). Only a
 * second signature tells which is the signer's.
 */
FI_CHECKED bool public_key_behind(struct fi_point *key, struct fi_bytes signed_data,
                                  struct fi_bytes signature, uint8_t reading);

#endif
