/* Signatures are read exactly when OpenSSL or libsodium finds them canonical. */
#include <sodium.h>

#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/p256.h"

static bool in_range(const BIGNUM *number)
{
    return !BN_is_zero(number) && !BN_is_negative(number) && BN_cmp(number, p256_order) < 0;
}

static bool is_canonical(const ECDSA_SIG *pair, struct fi_bytes der)
{
    if (pair == NULL || !in_range(ECDSA_SIG_get0_r(pair)) || !in_range(ECDSA_SIG_get0_s(pair)))
        return false;
    const struct signature again = p256_encode(ECDSA_SIG_get0_r(pair), ECDSA_SIG_get0_s(pair));
    return fi_bytes_equal(der, (struct fi_bytes){again.bytes, again.length});
}

PARSER('d', der_signature)
{
    const uint8_t *next = as_bytes(input).data;
    ECDSA_SIG *const pair = d2i_ECDSA_SIG(NULL, &next, (long)input.length);
    struct fi_public_half r;
    struct fi_scalar s;
    const bool read = fi_es256.read_signature(&r, &s, as_bytes(input), 0);

    REQUIRE(read == is_canonical(pair, as_bytes(input)));
    REQUIRE(!read || (BN_cmp(p256_number(r.bytes), ECDSA_SIG_get0_r(pair)) == 0 &&
                      BN_cmp(p256_number(s.bytes), ECDSA_SIG_get0_s(pair)) == 0));
    for (uint8_t reading = 1; reading < fi_es256.readings; reading++)
        REQUIRE(!fi_es256.read_signature(&r, &s, as_bytes(input), reading) ||
                (read && fi_es256.scalar_valid(&s)));
    ECDSA_SIG_free(pair);
}

PARSER('e', ed25519_signature)
{
    uint8_t wide[FI_WIDE_SIZE] = {0};
    struct fi_public_half r;
    struct fi_scalar s, reduced;
    const bool read = fi_eddsa.read_signature(&r, &s, as_bytes(input), 0);

    if (input.length == crypto_sign_BYTES)
        memcpy(wide, input.text + sizeof r.bytes, FI_SCALAR_SIZE);
    crypto_core_ed25519_scalar_reduce(reduced.bytes, wide);
    REQUIRE(read == (!sodium_is_zero(wide, sizeof wide) &&
                     memcmp(reduced.bytes, wide, FI_SCALAR_SIZE) == 0));
    REQUIRE(!read || (memcmp(r.bytes, input.text, sizeof r.bytes) == 0 &&
                      memcmp(s.bytes, wide, FI_SCALAR_SIZE) == 0));
}
