#include "common/proof/proof.h"

#include <sodium.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/proof/claim.h"

#define CHALLENGE_TAG "facein-proof-v1"
#define TRANSCRIPT_MAX (384 + FI_CLIENT_DATA_SIZE + FI_EXTENSIONS_MAX)

static struct fi_bytes client_data_of(const struct fi_claim *claim)
{
    return claim->client_data != NULL ? fi_bytes_of(claim->client_data)
                                      : (struct fi_bytes){claim->message.bytes, FI_MESSAGE_SIZE};
}

bool fi_claim_set_data(struct fi_claim *claim, uint8_t flags, uint32_t counter)
{
    const struct fi_bytes rp_id = fi_bytes_of(claim->credential->rp_id);
    const struct fi_bytes client_data = client_data_of(claim);
    struct fi_writer writer = fi_writer_over(claim->signed_data, sizeof claim->signed_data);
    uint8_t rp_digest[crypto_hash_sha256_BYTES];
    uint8_t message_digest[crypto_hash_sha256_BYTES];

    if (crypto_hash_sha256(rp_digest, rp_id.data, rp_id.length) != 0 ||
        crypto_hash_sha256(message_digest, client_data.data, client_data.length) != 0)
        return false;
    fi_write_raw(&writer, rp_digest, sizeof rp_digest);
    fi_write_u8(&writer, flags);
    fi_write_u32(&writer, counter);
    fi_write_raw(&writer, claim->extensions.data, claim->extensions.length);
    fi_write_raw(&writer, message_digest, sizeof message_digest);
    claim->signed_length = writer.length;
    return !writer.failed;
}

bool fi_claim_set_statement(struct fi_claim *claim)
{
    return claim->credential->suite->statement(
        &claim->statement, &claim->credential->key,
        (struct fi_bytes){claim->signed_data, claim->signed_length}, &claim->r);
}

bool fi_claim_hash(struct fi_scalar *out, const char *tag, const struct fi_claim *claim,
                   struct fi_bytes last)
{
    const struct fi_credential *const credential = claim->credential;
    const struct fi_bytes client_data = client_data_of(claim);
    uint8_t transcript[TRANSCRIPT_MAX];
    uint8_t digest[FI_WIDE_SIZE];
    struct fi_writer writer = fi_writer_over(transcript, sizeof transcript);

    fi_write_text(&writer, FI_PREFIX_32, tag);
    fi_write_field(&writer, FI_PREFIX_32, &credential->suite->id, 1);
    fi_write_field(&writer, FI_PREFIX_32, credential->id.bytes, FI_KEY_ID_SIZE);
    fi_write_field(&writer, FI_PREFIX_32, credential->key.bytes, credential->suite->point_size);
    fi_write_field(&writer, FI_PREFIX_32, client_data.data, client_data.length);
    fi_write_field(&writer, FI_PREFIX_32, claim->signed_data,
                   FI_AUTH_DATA_SIZE + claim->extensions.length);
    fi_write_field(&writer, FI_PREFIX_32, claim->r.bytes, sizeof claim->r.bytes);
    fi_write_field(&writer, FI_PREFIX_32, last.data, last.length);
    const bool ok = !writer.failed && crypto_hash_sha512(digest, transcript, writer.length) == 0 &&
                    credential->suite->reduce(out, digest);
    sodium_memzero(transcript, sizeof transcript);
    sodium_memzero(digest, sizeof digest);
    return ok;
}

bool fi_claim_derive_c(struct fi_scalar *c, const struct fi_claim *claim, const struct fi_point *t)
{
    return fi_claim_hash(c, CHALLENGE_TAG, claim,
                         (struct fi_bytes){t->bytes, claim->credential->suite->point_size});
}

bool fi_claim_proved(struct fi_claim *claim, const char *tag, const struct fi_scalar *c,
                     const struct fi_scalar *u)
{
    const struct fi_suite *const suite = claim->credential->suite;
    struct fi_point t;
    struct fi_scalar expected;

    return suite->scalar_valid(c) && suite->scalar_valid(u) && fi_claim_set_statement(claim) &&
           suite->recommit(&t, &claim->statement, c, u) &&
           fi_claim_hash(&expected, tag, claim, (struct fi_bytes){t.bytes, suite->point_size}) &&
           sodium_memcmp(expected.bytes, c->bytes, FI_SCALAR_SIZE) == 0;
}

bool fi_proof_holds(const struct fi_proof *proof, const struct fi_credential *credential,
                    const struct fi_challenge *challenge)
{
    struct fi_claim claim = {.credential = credential,
                             .extensions = {proof->extensions, proof->extensions_length},
                             .r = proof->r};

    return fi_message_build(&claim.message, challenge, &proof->binding) &&
           fi_claim_set_data(&claim, proof->flags, proof->counter) &&
           fi_claim_proved(&claim, CHALLENGE_TAG, &proof->c, &proof->u);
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
    if ((proof->flags & FI_FLAG_EXTENSIONS) != 0 && reader.left <= sizeof proof->extensions)
        proof->extensions_length = reader.left;
    fi_read_into(&reader, proof->extensions, proof->extensions_length);
    return fi_read_done(&reader) || fi_fail(fault, FI_MALFORMED);
}
