#include "tests/unit/support/signer.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <sodium.h>

#include "tests/unit/support/p256.h"

const struct fi_suite *const suites[SUITES] = {&fi_es256, &fi_eddsa};

struct fi_scalar seeded_scalar(const struct fi_suite *suite)
{
    uint8_t wide[FI_WIDE_SIZE];
    struct fi_scalar scalar;

    seeded_fill(wide, sizeof wide);
    ck_assert(suite->reduce(&scalar, wide));
    return scalar;
}

struct signer signer_new(const struct fi_suite *suite)
{
    struct signer signer = {.credential = {.label = "key", .rp_id = FI_RP_ID, .handle_length = 48}};
    const struct fi_scalar seed = seeded_scalar(suite);
    struct fi_point key;

    if (suite == &fi_es256) {
        memcpy(signer.secret, seed.bytes, sizeof seed.bytes);
        key = p256_combine(p256_number(signer.secret), NULL, NULL);
    } else {
        crypto_sign_seed_keypair(key.bytes, signer.secret, seed.bytes);
    }
    seeded_fill(signer.credential.handle, signer.credential.handle_length);
    SUCCEEDS(fi_credential_set_key(&signer.credential, suite,
                                   (struct fi_bytes){key.bytes, suite->point_size}, &fault));
    return signer;
}

/* Spelt out, because OpenSSL's own signing cannot be seeded. */
static struct signature sign_es256(const struct signer *signer, const struct signed_data *data)
{
    const BIGNUM *const nonce = p256_number(seeded_scalar(&fi_es256).bytes);
    const BIGNUM *const r = p256_number(p256_combine(nonce, NULL, NULL).bytes + 1);
    BIGNUM *const sum = p256_number(signer->secret);

    ck_assert(BN_mul(sum, sum, r, p256_scratch) && BN_add(sum, sum, p256_digest(data)));
    return p256_encode(r, p256_quotient(sum, nonce));
}

struct signature signer_sign(const struct signer *signer, const struct signed_data *data)
{
    struct signature signature = {.length = crypto_sign_BYTES};

    if (signer->credential.suite == &fi_es256)
        return sign_es256(signer, data);
    crypto_sign_detached(signature.bytes, NULL, data->bytes, data->length, signer->secret);
    return signature;
}

static bool openssl_accepts(struct fi_point point, const struct signed_data *data,
                            const struct signature *signature)
{
    char curve[] = "P-256";
    OSSL_PARAM parameters[] = {
        OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, sizeof curve - 1),
        OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point.bytes, sizeof point.bytes),
        OSSL_PARAM_END};
    EVP_PKEY_CTX *const maker = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    EVP_MD_CTX *const verifier = EVP_MD_CTX_new();
    EVP_PKEY *key = NULL;

    ck_assert(EVP_PKEY_fromdata_init(maker) == 1 &&
              EVP_PKEY_fromdata(maker, &key, EVP_PKEY_PUBLIC_KEY, parameters) == 1 &&
              EVP_DigestVerifyInit(verifier, NULL, EVP_sha256(), NULL, key) == 1);
    const int verdict =
        EVP_DigestVerify(verifier, signature->bytes, signature->length, data->bytes, data->length);
    EVP_MD_CTX_free(verifier);
    EVP_PKEY_free(key);
    EVP_PKEY_CTX_free(maker);
    return verdict == 1;
}

bool library_accepts(const struct fi_credential *credential, const struct signed_data *data,
                     const struct signature *signature)
{
    if (credential->suite == &fi_es256)
        return openssl_accepts(credential->key, data, signature);
    return signature->length == crypto_sign_BYTES &&
           crypto_sign_verify_detached(signature->bytes, data->bytes, data->length,
                                       credential->key.bytes) == 0;
}
