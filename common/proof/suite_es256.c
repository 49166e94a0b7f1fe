/*
 * ECDSA on P-256: a signature (r, s) satisfies s·R = z·G + r·Q.
 *
 * Only EC_POINT_* and BN_* are used: libcrypto's EVP calls would read the host program's
 * openssl.cnf. Its error queue belongs to that program too, and is left as it was found.
 */
#include "common/proof/suite.h"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/obj_mac.h>
#include <sodium.h>
#include <string.h>

#define POINT_SIZE 65
#define DER_SEQUENCE 0x30
#define DER_INTEGER 0x02

/* One operation's scratch space. */
struct curve {
    EC_GROUP *group;
    const BIGNUM *order;
    BN_CTX *scratch;
    BIGNUM *number[3];
    EC_POINT *point[3];
};

static bool curve_open(struct curve *curve)
{
    memset(curve, 0, sizeof *curve);
    ERR_set_mark();
    curve->group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    curve->scratch = BN_CTX_new();
    if (curve->group == NULL || curve->scratch == NULL)
        return false;
    curve->order = EC_GROUP_get0_order(curve->group);
    for (size_t i = 0; i < FI_COUNT(curve->number); i++) {
        curve->number[i] = BN_new();
        curve->point[i] = EC_POINT_new(curve->group);
        if (curve->number[i] == NULL || curve->point[i] == NULL)
            return false;
    }
    return curve->order != NULL;
}

static bool curve_close(struct curve *curve, bool result)
{
    for (size_t i = 0; i < FI_COUNT(curve->number); i++) {
        BN_clear_free(curve->number[i]);
        EC_POINT_clear_free(curve->point[i]);
    }
    BN_CTX_free(curve->scratch);
    EC_GROUP_free(curve->group);
    ERR_pop_to_mark();
    return result;
}

static bool load_scalar(const struct curve *curve, BIGNUM *out, struct fi_bytes bytes)
{
    return BN_bin2bn(bytes.data, (int)bytes.length, out) != NULL && !BN_is_zero(out) &&
           BN_cmp(out, curve->order) < 0;
}

static struct fi_bytes bytes_of(const struct fi_scalar *scalar)
{
    return (struct fi_bytes){scalar->bytes, FI_SCALAR_SIZE};
}

static bool load_reduced(const struct curve *curve, BIGNUM *out, const uint8_t *bytes, int length)
{
    return BN_bin2bn(bytes, length, out) != NULL &&
           BN_nnmod(out, out, curve->order, curve->scratch) == 1;
}

static bool store_number(uint8_t out[static FI_SCALAR_SIZE], const BIGNUM *number)
{
    return BN_bn2binpad(number, out, FI_SCALAR_SIZE) == FI_SCALAR_SIZE;
}

/* EC_POINT_oct2point refuses coordinates of p or more, and points off the curve. */
static bool load_point(const struct curve *curve, EC_POINT *out, const struct fi_point *point)
{
    return point->bytes[0] == POINT_CONVERSION_UNCOMPRESSED &&
           EC_POINT_oct2point(curve->group, out, point->bytes, POINT_SIZE, curve->scratch) == 1;
}

static bool load_even_point(const struct curve *curve, EC_POINT *out,
                            const struct fi_public_half *x)
{
    uint8_t compressed[1 + sizeof x->bytes] = {POINT_CONVERSION_COMPRESSED};

    memcpy(compressed + 1, x->bytes, sizeof x->bytes);
    return EC_POINT_oct2point(curve->group, out, compressed, sizeof compressed, curve->scratch) ==
           1;
}

/* Infinity encodes as one byte, so the length check refuses it. */
static bool store_finite_point(const struct curve *curve, struct fi_point *out,
                               const EC_POINT *point)
{
    return EC_POINT_point2oct(curve->group, point, POINT_CONVERSION_UNCOMPRESSED, out->bytes,
                              POINT_SIZE, curve->scratch) == POINT_SIZE;
}

static bool multiply(const struct curve *curve, EC_POINT *out, const struct fi_scalar *scalar,
                     const struct fi_point *point)
{
    return load_scalar(curve, curve->number[0], bytes_of(scalar)) &&
           load_point(curve, curve->point[2], point) &&
           EC_POINT_mul(curve->group, out, NULL, curve->point[2], curve->number[0],
                        curve->scratch) == 1;
}

static bool key_valid(const struct fi_point *key)
{
    struct curve curve;
    return curve_close(&curve, curve_open(&curve) && load_point(&curve, curve.point[0], key));
}

static bool scalar_valid(const struct fi_scalar *scalar)
{
    struct curve curve;
    return curve_close(&curve, curve_open(&curve) &&
                                   load_scalar(&curve, curve.number[0], bytes_of(scalar)));
}

static bool reduce(struct fi_scalar *out, const uint8_t wide[static FI_WIDE_SIZE])
{
    struct curve curve;
    return curve_close(&curve, curve_open(&curve) &&
                                   load_reduced(&curve, curve.number[0], wide, FI_WIDE_SIZE) &&
                                   store_number(out->bytes, curve.number[0]));
}

/* A positive INTEGER in its shortest form, as DER requires, and below the order. */
static bool read_der_scalar(const struct curve *curve, struct fi_reader *reader, BIGNUM *out)
{
    const uint8_t tag = fi_read_u8(reader);
    const struct fi_bytes digits = fi_read_field(reader, FI_PREFIX_8);

    return tag == DER_INTEGER && digits.length > 0 && digits.data[0] < 0x80 &&
           (digits.data[0] != 0 || (digits.length > 1 && digits.data[1] >= 0x80)) &&
           load_scalar(curve, out, digits);
}

/*
 * R is published as its x alone, meaning the point with even y. The signature tells neither that
 * parity (bit 0 of the reading: negate s) nor whether x was r or r + n (bit 1).
 */
static bool read_signature(struct fi_public_half *x, struct fi_scalar *witness,
                           struct fi_bytes signature, uint8_t reading)
{
    struct fi_reader outer = fi_reader_over(signature.data, signature.length);
    const uint8_t tag = fi_read_u8(&outer);
    const struct fi_bytes body = fi_read_field(&outer, FI_PREFIX_8);
    struct fi_reader inner = fi_reader_over(body.data, body.length);
    struct curve curve;
    const bool opened = curve_open(&curve);
    BIGNUM *const r = curve.number[0];
    BIGNUM *const s = curve.number[1];

    return curve_close(&curve, opened && tag == DER_SEQUENCE && fi_read_done(&outer) &&
                                   read_der_scalar(&curve, &inner, r) &&
                                   read_der_scalar(&curve, &inner, s) && fi_read_done(&inner) &&
                                   ((reading & 1) == 0 || BN_sub(s, curve.order, s) == 1) &&
                                   ((reading & 2) == 0 || BN_add(r, r, curve.order) == 1) &&
                                   store_number(x->bytes, r) && store_number(witness->bytes, s));
}

static bool statement(struct fi_statement *out, const struct fi_point *key,
                      struct fi_bytes signed_data, const struct fi_public_half *x)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    struct curve curve;
    const bool opened = curve_open(&curve);
    BIGNUM *const z = curve.number[0];
    BIGNUM *const r = curve.number[1];
    EC_POINT *const base = curve.point[0];
    EC_POINT *const q = curve.point[1];
    EC_POINT *const target = curve.point[2];

    memset(out, 0, sizeof *out);
    /* With r = 0 the key would drop out of the equation. */
    return curve_close(&curve,
                       opened && load_point(&curve, q, key) && load_even_point(&curve, base, x) &&
                           load_reduced(&curve, r, x->bytes, sizeof x->bytes) && !BN_is_zero(r) &&
                           crypto_hash_sha256(digest, signed_data.data, signed_data.length) == 0 &&
                           load_reduced(&curve, z, digest, sizeof digest) &&
                           EC_POINT_mul(curve.group, target, z, q, r, curve.scratch) == 1 &&
                           store_finite_point(&curve, &out->base, base) &&
                           store_finite_point(&curve, &out->target, target));
}

static bool commit(struct fi_point *out, const struct fi_statement *statement,
                   const struct fi_scalar *k)
{
    struct curve curve;
    return curve_close(&curve, curve_open(&curve) &&
                                   multiply(&curve, curve.point[0], k, &statement->base) &&
                                   store_finite_point(&curve, out, curve.point[0]));
}

static bool respond(struct fi_scalar *u, const struct fi_scalar *k, const struct fi_scalar *c,
                    const struct fi_scalar *witness)
{
    struct curve curve;
    const bool opened = curve_open(&curve);
    BIGNUM *const sum = curve.number[0];
    BIGNUM *const term = curve.number[1];

    return curve_close(&curve, opened && load_scalar(&curve, sum, bytes_of(c)) &&
                                   load_scalar(&curve, term, bytes_of(witness)) &&
                                   BN_mod_mul(sum, sum, term, curve.order, curve.scratch) == 1 &&
                                   load_scalar(&curve, term, bytes_of(k)) &&
                                   BN_mod_add(sum, sum, term, curve.order, curve.scratch) == 1 &&
                                   store_number(u->bytes, sum));
}

static bool recommit(struct fi_point *out, const struct fi_statement *statement,
                     const struct fi_scalar *c, const struct fi_scalar *u)
{
    struct curve curve;
    const bool opened = curve_open(&curve);
    EC_POINT *const left = curve.point[0];
    EC_POINT *const right = curve.point[1];

    return curve_close(&curve,
                       opened && multiply(&curve, left, u, &statement->base) &&
                           multiply(&curve, right, c, &statement->target) &&
                           EC_POINT_invert(curve.group, right, curve.scratch) == 1 &&
                           EC_POINT_add(curve.group, left, left, right, curve.scratch) == 1 &&
                           store_finite_point(&curve, out, left));
}

const struct fi_suite fi_es256 = {
    .id = 1,
    .name = "es256",
    .cose_algorithm = -7,
    .point_size = POINT_SIZE,
    .readings = 4,
    .key_valid = key_valid,
    .scalar_valid = scalar_valid,
    .reduce = reduce,
    .read_signature = read_signature,
    .statement = statement,
    .commit = commit,
    .respond = respond,
    .recommit = recommit,
};
