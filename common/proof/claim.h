/* The steps that making a proof and checking one have in common. Only those two use them. */
#ifndef FACEIN_PROOF_CLAIM_H
#define FACEIN_PROOF_CLAIM_H

#include "common/proof/proof.h"

#define PROOF_MAX 372
#define FI_CLIENT_DATA_SIZE 576

/* What both sides know of the signature that is being proved. */
struct fi_claim {
    const struct fi_credential *credential;
    struct fi_message message;
    const char *client_data; /* a browser's D, which takes the place of M; else NULL */
    struct fi_bytes extensions;
    /* authData with the extensions, then SHA-256(M) */
    uint8_t signed_data[FI_AUTH_DATA_SIZE + FI_EXTENSIONS_MAX + crypto_hash_sha256_BYTES];
    size_t signed_length;
    struct fi_public_half r;
    struct fi_statement statement;
};

FI_CHECKED bool fi_claim_set_data(struct fi_claim *claim, uint8_t flags, uint32_t counter);
FI_CHECKED bool fi_claim_set_statement(struct fi_claim *claim);
/* Hashes a tag, the claim and one last field to a scalar. */
FI_CHECKED bool fi_claim_hash(struct fi_scalar *out, const char *tag, const struct fi_claim *claim,
                              struct fi_bytes last);
FI_CHECKED bool fi_claim_derive_c(struct fi_scalar *c, const struct fi_claim *claim,
                                  const struct fi_point *t);
/* Sets the statement of a claim whose data is set, and checks c and u against it. */
FI_CHECKED bool fi_claim_proved(struct fi_claim *claim, const char *tag, const struct fi_scalar *c,
                                const struct fi_scalar *u);

#endif
