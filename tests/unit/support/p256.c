#include "tests/unit/support/p256.h"

#include <openssl/obj_mac.h>
#include <sodium.h>

EC_GROUP *p256;
const BIGNUM *p256_order;
BN_CTX *p256_scratch;

void p256_start(void)
{
    if (p256 != NULL)
        return;
    p256 = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    p256_order = EC_GROUP_get0_order(p256);
    p256_scratch = BN_CTX_new();
    BN_CTX_start(p256_scratch);
}

BIGNUM *p256_word(unsigned long value)
{
    p256_start();
    BIGNUM *const number = BN_CTX_get(p256_scratch);
    ck_assert(BN_set_word(number, value));
    return number;
}

BIGNUM *p256_number(const uint8_t bytes[static 32])
{
    return BN_bin2bn(bytes, 32, p256_word(0));
}

BIGNUM *p256_digest(const struct signed_data *data)
{
    uint8_t digest[32];

    crypto_hash_sha256(digest, data->bytes, data->length);
    return p256_number(digest);
}

BIGNUM *p256_negated(const BIGNUM *number)
{
    BIGNUM *const result = p256_word(0);

    ck_assert(BN_mod_sub(result, result, number, p256_order, p256_scratch));
    return result;
}

BIGNUM *p256_quotient(const BIGNUM *a, const BIGNUM *b)
{
    BIGNUM *const result = p256_word(0);

    ck_assert(BN_mod_inverse(result, b, p256_order, p256_scratch) != NULL);
    ck_assert(BN_mod_mul(result, result, a, p256_order, p256_scratch));
    return result;
}

static bool store(struct fi_point *out, const EC_POINT *point)
{
    return EC_POINT_point2oct(p256, point, POINT_CONVERSION_UNCOMPRESSED, out->bytes,
                              sizeof out->bytes, NULL) == sizeof out->bytes;
}

struct fi_point p256_combine(const BIGNUM *a, const BIGNUM *b, const struct fi_point *point)
{
    EC_POINT *const term = EC_POINT_new(p256);
    EC_POINT *const sum = EC_POINT_new(p256);
    struct fi_point out;

    ck_assert(point == NULL || EC_POINT_oct2point(p256, term, point->bytes, FI_POINT_MAX, NULL));
    ck_assert(EC_POINT_mul(p256, sum, a, point != NULL ? term : NULL, b, NULL) && store(&out, sum));
    EC_POINT_free(term);
    EC_POINT_free(sum);
    return out;
}

bool p256_lift(struct fi_point *point, const BIGNUM *x)
{
    EC_POINT *const lifted = EC_POINT_new(p256);
    const bool found =
        EC_POINT_set_compressed_coordinates(p256, lifted, x, 0, NULL) && store(point, lifted);

    EC_POINT_free(lifted);
    return found;
}

struct signature p256_encode(const BIGNUM *r, const BIGNUM *s)
{
    ECDSA_SIG *const pair = ECDSA_SIG_new();
    struct signature signature = {0};
    uint8_t *next = signature.bytes;

    ck_assert(ECDSA_SIG_set0(pair, BN_dup(r), BN_dup(s)));
    signature.length = (size_t)i2d_ECDSA_SIG(pair, &next);
    ECDSA_SIG_free(pair);
    return signature;
}

void p256_decode(const struct signature *signature, BIGNUM **r, BIGNUM **s)
{
    const uint8_t *next = signature->bytes;
    ECDSA_SIG *const pair = d2i_ECDSA_SIG(NULL, &next, (long)signature->length);

    ck_assert_ptr_nonnull(pair);
    *r = BN_copy(p256_word(0), ECDSA_SIG_get0_r(pair));
    *s = BN_copy(p256_word(0), ECDSA_SIG_get0_s(pair));
    ECDSA_SIG_free(pair);
}
