/* A Schnorr proof of knowledge of a key's signature; see facein-protocol(7). */
#ifndef FACEIN_PROOF_PROOF_H
#define FACEIN_PROOF_PROOF_H

#include "common/proof/challenge.h"
#include "common/proof/credential.h"

#define FI_PROOF_MARKER "FACEIN-P:"
#define FI_AUTH_DATA_SIZE 37
#define FI_EXTENSIONS_MAX 95 /* hmac-secret's output for two salts, as the key wraps it */

/* Bits of the authenticator data's flags byte. */
enum {
    FI_FLAG_PRESENT = 0x01,
    FI_FLAG_VERIFIED = 0x04,
    FI_FLAG_BACKUP_ELIGIBLE = 0x08,
    FI_FLAG_BACKED_UP = 0x10,
    FI_FLAG_ATTESTED = 0x40,
    FI_FLAG_EXTENSIONS = 0x80,
};

/* What a key returns. The signature is the secret that the proof stands in for. */
struct fi_assertion {
    uint8_t flags;
    uint32_t counter;
    struct fi_bytes signature;
    struct fi_bytes extensions; /* what follows the counter in the authenticator data */
};

struct fi_proof {
    struct fi_key_id key_id;
    struct fi_binding binding;
    uint8_t flags;
    uint32_t counter;
    struct fi_public_half r;
    struct fi_scalar c;
    struct fi_scalar u;
    uint8_t extensions[FI_EXTENSIONS_MAX]; /* signed, and never interpreted */
    size_t extensions_length;
};

/* Whether the assertion is the credential's signature for this message, whatever its flags. */
FI_CHECKED bool fi_assertion_valid(const struct fi_assertion *assertion,
                                   const struct fi_credential *credential,
                                   const struct fi_message *message);

/* Fails unless the assertion is valid and shows presence. */
FI_CHECKED bool fi_proof_make(struct fi_proof *proof, const struct fi_credential *credential,
                              const struct fi_challenge *challenge,
                              const struct fi_binding *binding,
                              const struct fi_assertion *assertion);
/* The mathematics alone. Only fi_verifier_finish decides whether a proof admits. */
FI_CHECKED bool fi_proof_holds(const struct fi_proof *proof, const struct fi_credential *credential,
                               const struct fi_challenge *challenge);

FI_CHECKED bool fi_proof_format(const struct fi_proof *proof, char line[static FI_LINE_SIZE]);
/* A version other than ours gives FI_UPGRADE_SERVER or FI_UPGRADE_CLIENT. */
FI_CHECKED bool fi_proof_parse(struct fi_proof *proof, struct fi_span line, struct fi_fault *fault);

#endif
