/* Ed25519: a signature (R, S) satisfies S·B = R + H(R, A, m)·A. */
#include "common/proof/suite.h"

#include <sodium.h>
#include <string.h>

#define POINT_SIZE crypto_core_ed25519_BYTES

static const struct fi_scalar one = {{1}};
static const struct fi_point identity = {{1}};

static bool not_identity(const struct fi_point *point)
{
    return memcmp(point->bytes, identity.bytes, POINT_SIZE) != 0;
}

/*
 * Before 1.0.21 libsodium's own test passes some points of mixed order (CVE-2025-69277), so this
 * also checks that (L − 1)·P = −P. Negation flips the sign bit, as x is not 0 for such a point.
 */
static bool prime_order(const uint8_t point[static POINT_SIZE])
{
    uint8_t minus_one[FI_SCALAR_SIZE];
    uint8_t product[POINT_SIZE];

    crypto_core_ed25519_scalar_negate(minus_one, one.bytes);
    if (crypto_core_ed25519_is_valid_point(point) != 1 ||
        crypto_scalarmult_ed25519_noclamp(product, minus_one, point) != 0)
        return false;
    product[POINT_SIZE - 1] ^= 0x80;
    return memcmp(product, point, POINT_SIZE) == 0;
}

static bool key_valid(const struct fi_point *key)
{
    return prime_order(key->bytes);
}

static bool reduce(struct fi_scalar *out, const uint8_t wide[static FI_WIDE_SIZE])
{
    crypto_core_ed25519_scalar_reduce(out->bytes, wide);
    return true;
}

static bool scalar_valid(const struct fi_scalar *scalar)
{
    uint8_t largest[FI_SCALAR_SIZE];

    crypto_core_ed25519_scalar_negate(largest, one.bytes);
    return !sodium_is_zero(scalar->bytes, FI_SCALAR_SIZE) &&
           sodium_compare(scalar->bytes, largest, FI_SCALAR_SIZE) <= 0;
}

static bool read_signature(struct fi_public_half *r, struct fi_scalar *witness,
                           struct fi_bytes signature, uint8_t reading)
{
    struct fi_reader reader = fi_reader_over(signature.data, signature.length);

    (void)reading;
    fi_read_into(&reader, r->bytes, sizeof r->bytes);
    fi_read_into(&reader, witness->bytes, sizeof witness->bytes);
    return fi_read_done(&reader) && scalar_valid(witness);
}

static bool statement(struct fi_statement *out, const struct fi_point *key,
                      struct fi_bytes signed_data, const struct fi_public_half *r)
{
    crypto_hash_sha512_state hash;
    uint8_t digest[FI_WIDE_SIZE];
    struct fi_scalar h;
    uint8_t product[POINT_SIZE];

    memset(out, 0, sizeof *out);
    return key_valid(key) && prime_order(r->bytes) && crypto_hash_sha512_init(&hash) == 0 &&
           crypto_hash_sha512_update(&hash, r->bytes, POINT_SIZE) == 0 &&
           crypto_hash_sha512_update(&hash, key->bytes, POINT_SIZE) == 0 &&
           crypto_hash_sha512_update(&hash, signed_data.data, signed_data.length) == 0 &&
           crypto_hash_sha512_final(&hash, digest) == 0 && reduce(&h, digest) &&
           crypto_scalarmult_ed25519_noclamp(product, h.bytes, key->bytes) == 0 &&
           crypto_core_ed25519_add(out->target.bytes, r->bytes, product) == 0 &&
           not_identity(&out->target) &&
           crypto_scalarmult_ed25519_base_noclamp(out->base.bytes, one.bytes) == 0;
}

static bool commit(struct fi_point *out, const struct fi_statement *statement,
                   const struct fi_scalar *k)
{
    (void)statement; /* Base is always the generator. */
    memset(out, 0, sizeof *out);
    return crypto_scalarmult_ed25519_base_noclamp(out->bytes, k->bytes) == 0;
}

static bool respond(struct fi_scalar *u, const struct fi_scalar *k, const struct fi_scalar *c,
                    const struct fi_scalar *witness)
{
    uint8_t product[FI_SCALAR_SIZE];

    crypto_core_ed25519_scalar_mul(product, c->bytes, witness->bytes);
    crypto_core_ed25519_scalar_add(u->bytes, k->bytes, product);
    sodium_memzero(product, sizeof product);
    return true;
}

static bool recommit(struct fi_point *out, const struct fi_statement *statement,
                     const struct fi_scalar *c, const struct fi_scalar *u)
{
    struct fi_point left;
    uint8_t right[POINT_SIZE];

    memset(out, 0, sizeof *out);
    /* A failed multiplication leaves its output as it was; going on would admit without a key. */
    return commit(&left, statement, u) &&
           crypto_scalarmult_ed25519_noclamp(right, c->bytes, statement->target.bytes) == 0 &&
           crypto_core_ed25519_sub(out->bytes, left.bytes, right) == 0 && not_identity(out);
}

const struct fi_suite fi_eddsa = {
    .id = 2,
    .name = "eddsa",
    .cose_algorithm = -8,
    .point_size = POINT_SIZE,
    .readings = 1,
    .key_valid = key_valid,
    .scalar_valid = scalar_valid,
    .reduce = reduce,
    .read_signature = read_signature,
    .statement = statement,
    .commit = commit,
    .respond = respond,
    .recommit = recommit,
};
