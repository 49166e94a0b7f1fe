#include "common/proof/proof.h"

#include <sodium.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/random.h"

#define CHALLENGE_TAG "facein-proof-v1"
#define NONCE_TAG "facein-nonce-v1"
#define TRANSCRIPT_MAX 512
#define PROOF_MAX 372

/* What both sides know of the signature that is being proved. */
struct claim {
    const struct fi_credential *credential;
    struct fi_message message;
    uint8_t signed_data[FI_AUTH_DATA_SIZE + crypto_hash_sha256_BYTES]; /* authData, SHA-256(M) */
    struct fi_public_half r;
    struct fi_statement statement;
};

static bool set_signed_data(struct claim *claim, uint8_t flags, uint32_t counter)
{
    const struct fi_bytes rp_id = fi_bytes_of(claim->credential->rp_id);
    struct fi_writer writer = fi_writer_over(claim->signed_data, sizeof claim->signed_data);
    uint8_t rp_digest[crypto_hash_sha256_BYTES];
    uint8_t message_digest[crypto_hash_sha256_BYTES];

    if (crypto_hash_sha256(rp_digest, rp_id.data, rp_id.length) != 0 ||
        crypto_hash_sha256(message_digest, claim->message.bytes, FI_MESSAGE_SIZE) != 0)
        return false;
    fi_write_raw(&writer, rp_digest, sizeof rp_digest);
    fi_write_u8(&writer, flags);
    fi_write_u32(&writer, counter);
    fi_write_raw(&writer, message_digest, sizeof message_digest);
    return !writer.failed;
}

static bool set_statement(struct claim *claim)
{
    return claim->credential->suite->statement(
        &claim->statement, &claim->credential->key,
        (struct fi_bytes){claim->signed_data, sizeof claim->signed_data}, &claim->r);
}

/* Hashes a tag, the claim and one last field to a scalar. */
static bool hash_to_scalar(struct fi_scalar *out, const char *tag, const struct claim *claim,
                           struct fi_bytes last)
{
    const struct fi_credential *const credential = claim->credential;
    uint8_t transcript[TRANSCRIPT_MAX];
    uint8_t digest[FI_WIDE_SIZE];
    struct fi_writer writer = fi_writer_over(transcript, sizeof transcript);

    fi_write_text(&writer, FI_PREFIX_32, tag);
    fi_write_field(&writer, FI_PREFIX_32, &credential->suite->id, 1);
    fi_write_field(&writer, FI_PREFIX_32, credential->id.bytes, FI_KEY_ID_SIZE);
    fi_write_field(&writer, FI_PREFIX_32, credential->key.bytes, credential->suite->point_size);
    fi_write_field(&writer, FI_PREFIX_32, claim->message.bytes, FI_MESSAGE_SIZE);
    fi_write_field(&writer, FI_PREFIX_32, claim->signed_data, FI_AUTH_DATA_SIZE);
    fi_write_field(&writer, FI_PREFIX_32, claim->r.bytes, sizeof claim->r.bytes);
    fi_write_field(&writer, FI_PREFIX_32, last.data, last.length);
    const bool ok = !writer.failed && crypto_hash_sha512(digest, transcript, writer.length) == 0 &&
                    credential->suite->reduce(out, digest);
    sodium_memzero(transcript, sizeof transcript);
    sodium_memzero(digest, sizeof digest);
    return ok;
}

static bool derive_c(struct fi_scalar *c, const struct claim *claim, const struct fi_point *t)
{
    return hash_to_scalar(c, CHALLENGE_TAG, claim,
                          (struct fi_bytes){t->bytes, claim->credential->suite->point_size});
}

/* With the witness and the claim mixed in, even a broken generator cannot repeat k. */
static bool derive_k(struct fi_scalar *k, const struct claim *claim,
                     const struct fi_scalar *witness)
{
    uint8_t secret[2 * FI_SCALAR_SIZE];

    memcpy(secret + FI_SCALAR_SIZE, witness->bytes, FI_SCALAR_SIZE);
    const bool ok = fi_random(secret, FI_SCALAR_SIZE) &&
                    hash_to_scalar(k, NONCE_TAG, claim, (struct fi_bytes){secret, sizeof secret});
    sodium_memzero(secret, sizeof secret);
    return ok;
}

/* Completes the claim with the reading of the signature for which witness·Base = Y. */
static bool find_witness(struct fi_scalar *witness, struct claim *claim,
                         const struct fi_assertion *assertion)
{
    const struct fi_suite *const suite = claim->credential->suite;

    if (!set_signed_data(claim, assertion->flags, assertion->counter))
        return false;
    for (uint8_t reading = 0; reading < suite->readings; reading++) {
        struct fi_point product;
        if (suite->read_signature(&claim->r, witness, assertion->signature, reading) &&
            set_statement(claim) && suite->commit(&product, &claim->statement, witness) &&
            memcmp(product.bytes, claim->statement.target.bytes, suite->point_size) == 0)
            return true;
    }
    return false;
}

bool fi_assertion_valid(const struct fi_assertion *assertion,
                        const struct fi_credential *credential, const struct fi_message *message)
{
    struct claim claim = {.credential = credential, .message = *message};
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
    struct claim claim = {.credential = credential};
    struct fi_scalar witness, k;
    struct fi_point t;

    *proof = (struct fi_proof){.key_id = credential->id,
                               .binding = *binding,
                               .flags = assertion->flags,
                               .counter = assertion->counter};
    const bool made = (assertion->flags & FI_FLAG_PRESENT) != 0 &&
                      fi_message_build(&claim.message, challenge, binding) &&
                      find_witness(&witness, &claim, assertion) && derive_k(&k, &claim, &witness) &&
                      suite->commit(&t, &claim.statement, &k) && derive_c(&proof->c, &claim, &t) &&
                      suite->respond(&proof->u, &k, &proof->c, &witness);
    proof->r = claim.r;
    sodium_memzero(&witness, sizeof witness);
    sodium_memzero(&k, sizeof k);
    return made;
}

bool fi_proof_holds(const struct fi_proof *proof, const struct fi_credential *credential,
                    const struct fi_challenge *challenge)
{
    const struct fi_suite *const suite = credential->suite;
    struct claim claim = {.credential = credential, .r = proof->r};
    struct fi_point t;
    struct fi_scalar c;

    return suite->scalar_valid(&proof->c) && suite->scalar_valid(&proof->u) &&
           fi_message_build(&claim.message, challenge, &proof->binding) &&
           set_signed_data(&claim, proof->flags, proof->counter) && set_statement(&claim) &&
           suite->recommit(&t, &claim.statement, &proof->c, &proof->u) &&
           derive_c(&c, &claim, &t) && sodium_memcmp(c.bytes, proof->c.bytes, FI_SCALAR_SIZE) == 0;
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
    memcpy(line, FI_PROOF_MARKER, sizeof FI_PROOF_MARKER);
    return !writer.failed &&
           fi_base64_append(line, FI_LINE_SIZE, (struct fi_bytes){bytes, writer.length},
                            FI_BASE64_URL);
}

bool fi_proof_parse(struct fi_proof *proof, struct fi_span line, struct fi_fault *fault)
{
    uint8_t bytes[PROOF_MAX];
    struct fi_writer decoded = fi_writer_over(bytes, sizeof bytes);

    memset(proof, 0, sizeof *proof);
    if (!fi_marked_decode(&decoded, line, FI_PROOF_MARKER))
        return fi_fail(fault, FI_MALFORMED);
    struct fi_reader reader = fi_reader_over(bytes, decoded.length);
    const uint8_t version = fi_read_u8(&reader);
    if (version != FI_PROTOCOL_VERSION)
        return fi_fail(fault,
                       version > FI_PROTOCOL_VERSION ? FI_UPGRADE_SERVER : FI_UPGRADE_CLIENT);
    fi_read_into(&reader, proof->key_id.bytes, FI_KEY_ID_SIZE);
    fi_binding_read(&reader, &proof->binding);
    proof->flags = fi_read_u8(&reader);
    proof->counter = fi_read_u32(&reader);
    fi_read_into(&reader, proof->r.bytes, sizeof proof->r.bytes);
    fi_read_into(&reader, proof->c.bytes, FI_SCALAR_SIZE);
    fi_read_into(&reader, proof->u.bytes, FI_SCALAR_SIZE);
    return fi_read_done(&reader) || fi_fail(fault, FI_MALFORMED);
}
