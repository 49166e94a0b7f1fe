#include "pam_facein/prover/worker/public_key.h"

#include <openssl/bn.h>
#include <openssl/ec.h>
#include <openssl/obj_mac.h>
#include <sodium.h>

/* The numbers in s·R = z·G + r·Q, where R is the point with this x and an even y. */
struct equation {
    struct fi_public_half x;
    struct fi_scalar s;
    uint8_t z[crypto_hash_sha256_BYTES];
};

/* Q = (s/r)·R − (z/r)·G */
static bool solve(struct fi_point *key, const struct equation *given, const EC_GROUP *group,
                  EC_POINT *base, EC_POINT *q, BN_CTX *scratch)
{
    const BIGNUM *const order = EC_GROUP_get0_order(group);
    BIGNUM *const x = BN_CTX_get(scratch);
    BIGNUM *const s = BN_CTX_get(scratch);
    BIGNUM *const z = BN_CTX_get(scratch);
    BIGNUM *const inverse = BN_CTX_get(scratch);

    return inverse != NULL && BN_bin2bn(given->x.bytes, sizeof given->x.bytes, x) != NULL &&
           BN_bin2bn(given->s.bytes, sizeof given->s.bytes, s) != NULL &&
           BN_bin2bn(given->z, sizeof given->z, z) != NULL &&
           EC_POINT_set_compressed_coordinates(group, base, x, 0, scratch) == 1 &&
           BN_mod_inverse(inverse, x, order, scratch) != NULL &&
           BN_mod_mul(s, s, inverse, order, scratch) == 1 && BN_sub(z, order, z) == 1 &&
           BN_mod_mul(z, z, inverse, order, scratch) == 1 &&
           EC_POINT_mul(group, q, z, base, s, scratch) == 1 &&
           EC_POINT_point2oct(group, q, POINT_CONVERSION_UNCOMPRESSED, key->bytes,
                              sizeof key->bytes, scratch) == fi_es256.point_size;
}

bool public_key_behind(struct fi_point *key, struct fi_bytes signed_data, struct fi_bytes signature,
                       uint8_t reading)
{
    struct equation given;

    if (!fi_es256.read_signature(&given.x, &given.s, signature, reading) ||
        crypto_hash_sha256(given.z, signed_data.data, signed_data.length) != 0)
        return false;
    EC_GROUP *const group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    EC_POINT *const base = group != NULL ? EC_POINT_new(group) : NULL;
    EC_POINT *const q = group != NULL ? EC_POINT_new(group) : NULL;
    BN_CTX *const scratch = BN_CTX_new();
    bool solved = false;

    if (base != NULL && q != NULL && scratch != NULL) {
        BN_CTX_start(scratch);
        solved = solve(key, &given, group, base, q, scratch);
        BN_CTX_end(scratch);
    }
    BN_CTX_free(scratch);
    EC_POINT_free(q);
    EC_POINT_free(base);
    EC_GROUP_free(group);
    return solved;
}
