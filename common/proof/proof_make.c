/* The prover's side of the proof. The module does not link this file. */
#include <sodium.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/random.h"
#include "common/proof/claim.h"

#define NONCE_TAG "facein-nonce-v1"

/* With the witness and the claim mixed in, even a broken generator cannot repeat k. */
static bool derive_k(struct fi_scalar *k, const struct fi_claim *claim,
                     const struct fi_scalar *witness)
{
    uint8_t secret[2 * FI_SCALAR_SIZE];

    memcpy(secret + FI_SCALAR_SIZE, witness->bytes, FI_SCALAR_SIZE);
    const bool ok = fi_random(secret, FI_SCALAR_SIZE) &&
                    fi_claim_hash(k, NONCE_TAG, claim, (struct fi_bytes){secret, sizeof secret});
    sodium_memzero(secret, sizeof secret);
    return ok;
}

/* Completes the claim with the reading of the signature for which witness·Base = Y. */
static bool find_witness(struct fi_scalar *witness, struct fi_claim *claim,
                         const struct fi_assertion *assertion)
{
    const struct fi_suite *const suite = claim->credential->suite;

    claim->extensions = assertion->extensions;
    if (!fi_claim_set_data(claim, assertion->flags, assertion->counter))
        return false;
    for (uint8_t reading = 0; reading < suite->readings; reading++) {
        struct fi_point product;
        if (suite->read_signature(&claim->r, witness, assertion->signature, reading) &&
            fi_claim_set_statement(claim) && suite->commit(&product, &claim->statement, witness) &&
            memcmp(product.bytes, claim->statement.target.bytes, suite->point_size) == 0)
            return true;
    }
    return false;
}

bool fi_assertion_valid(const struct fi_assertion *assertion,
                        const struct fi_credential *credential, const struct fi_message *message)
{
    struct fi_claim claim = {.credential = credential, .message = *message};
    struct fi_scalar witness;

    const bool valid = find_witness(&witness, &claim, assertion);
    sodium_memzero(&witness, sizeof witness);
    return valid;
}

bool fi_proof_make(struct fi_proof *proof, const struct fi_credential *credential,
                   const struct fi_challenge *challenge, const struct fi_binding *binding,
                   const struct fi_assertion *assertion)
{
    const struct fi_suite *const suite = credential->suite;
    struct fi_claim claim = {.credential = credential};
    struct fi_scalar witness, k;
    struct fi_point t;

    *proof = (struct fi_proof){.key_id = credential->id,
                               .binding = *binding,
                               .flags = assertion->flags,
                               .counter = assertion->counter};
    const bool made = (assertion->flags & FI_FLAG_PRESENT) != 0 &&
                      fi_message_build(&claim.message, challenge, binding) &&
                      find_witness(&witness, &claim, assertion) && derive_k(&k, &claim, &witness) &&
                      suite->commit(&t, &claim.statement, &k) &&
                      fi_claim_derive_c(&proof->c, &claim, &t) &&
                      suite->respond(&proof->u, &k, &proof->c, &witness);
    struct fi_writer extensions = fi_writer_over(proof->extensions, sizeof proof->extensions);
    fi_write_raw(&extensions, assertion->extensions.data, assertion->extensions.length);
    proof->extensions_length = extensions.length;
    proof->r = claim.r;
    sodium_memzero(&witness, sizeof witness);
    sodium_memzero(&k, sizeof k);
    return made;
}

bool fi_proof_format(const struct fi_proof *proof, char line[static FI_LINE_SIZE])
{
    uint8_t bytes[PROOF_MAX];
    struct fi_writer writer = fi_writer_over(bytes, sizeof bytes);

    fi_write_u8(&writer, FI_PROTOCOL_VERSION);
    fi_write_raw(&writer, proof->key_id.bytes, FI_KEY_ID_SIZE);
    fi_binding_write(&writer, &proof->binding);
    fi_write_u8(&writer, proof->flags);
    fi_write_u32(&writer, proof->counter);
    fi_write_raw(&writer, proof->r.bytes, sizeof proof->r.bytes);
    fi_write_raw(&writer, proof->c.bytes, FI_SCALAR_SIZE);
    fi_write_raw(&writer, proof->u.bytes, FI_SCALAR_SIZE);
    fi_write_raw(&writer, proof->extensions, proof->extensions_length);
    memcpy(line, FI_PROOF_MARKER, sizeof FI_PROOF_MARKER);
    return !writer.failed &&
           fi_base64_append(line, FI_LINE_SIZE, (struct fi_bytes){bytes, writer.length},
                            FI_BASE64_URL);
}
