#include "crypto.h"

#include <err.h>
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/param_build.h>
#include <openssl/rand.h>
#include <openssl/x509.h>
#include <string.h>

#include "events.h"

enum {
    SIGNATURE_MAX = 72
};

static void must(bool succeeded)
{
    if (!succeeded) {
        ERR_print_errors_fp(stderr);
        errx(1, "libcrypto failed");
    }
}

void random_bytes(uint8_t *out, size_t size)
{
    must(RAND_bytes(out, (int)size) == 1);
}

void sha256(const void *data, size_t size, uint8_t out[HASH_SIZE])
{
    must(EVP_Digest(data, size, out, NULL, EVP_sha256(), NULL));
}

void hmac_sha256(const uint8_t secret[HASH_SIZE], const void *data, size_t size,
                 uint8_t out[HASH_SIZE])
{
    must(HMAC(EVP_sha256(), secret, HASH_SIZE, data, size, out, NULL));
}

void hkdf(const uint8_t secret[HASH_SIZE], const void *info, size_t info_size, uint8_t *out,
          size_t size)
{
    static const uint8_t salt[HASH_SIZE];
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, NULL);
    must(context && EVP_PKEY_derive_init(context) > 0 &&
         EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()) > 0 &&
         EVP_PKEY_CTX_set1_hkdf_salt(context, salt, sizeof salt) > 0 &&
         EVP_PKEY_CTX_set1_hkdf_key(context, secret, HASH_SIZE) > 0 &&
         EVP_PKEY_CTX_add1_hkdf_info(context, info, (int)info_size) > 0 &&
         EVP_PKEY_derive(context, out, &size) > 0);
    EVP_PKEY_CTX_free(context);
}

void aes_cbc(bool encrypt, const uint8_t secret[HASH_SIZE], const uint8_t iv[AES_BLOCK],
             const uint8_t *data, size_t size, struct buffer *out)
{
    uint8_t result[MESSAGE_MAX];
    int written = 0;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    must(context && EVP_CipherInit(context, EVP_aes_256_cbc(), secret, iv, encrypt) &&
         EVP_CIPHER_CTX_set_padding(context, 0) &&
         EVP_CipherUpdate(context, result, &written, data, (int)size));
    EVP_CIPHER_CTX_free(context);
    buffer_add(out, result, (size_t)written);
}

static const EC_GROUP *p256(void)
{
    static EC_GROUP *group;
    if (!group)
        group = EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1);
    must(group);
    return group;
}

/* A public key if `scalar` is NULL. Returns NULL for a point off the curve. */
static EVP_PKEY *p256_import(const uint8_t point[POINT_SIZE], const BIGNUM *scalar)
{
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    must(builder &&
         OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0) &&
         OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point, POINT_SIZE) &&
         (!scalar || OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, scalar)));
    OSSL_PARAM *parameters = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
    must(parameters && context && EVP_PKEY_fromdata_init(context) > 0);
    EVP_PKEY *pair = NULL;
    EVP_PKEY_fromdata(context, &pair, EVP_PKEY_KEYPAIR, parameters);
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(parameters);
    OSSL_PARAM_BLD_free(builder);
    return pair;
}

static EVP_PKEY *p256_from_seed(const uint8_t seed[HASH_SIZE])
{
    uint8_t encoded[POINT_SIZE];
    BN_CTX *context = BN_CTX_new();
    BIGNUM *scalar = BN_bin2bn(seed, HASH_SIZE, NULL);
    EC_POINT *point = EC_POINT_new(p256());
    must(context && scalar && point &&
         BN_nnmod(scalar, scalar, EC_GROUP_get0_order(p256()), context) &&
         EC_POINT_mul(p256(), point, scalar, NULL, NULL, context) &&
         EC_POINT_point2oct(p256(), point, POINT_CONVERSION_UNCOMPRESSED, encoded, sizeof encoded,
                            context));
    EVP_PKEY *pair = p256_import(encoded, scalar);
    EC_POINT_free(point);
    BN_free(scalar);
    BN_CTX_free(context);
    return pair;
}

EVP_PKEY *keypair_from_seed(int algorithm, const uint8_t seed[HASH_SIZE])
{
    EVP_PKEY *pair = algorithm == COSE_EDDSA
                         ? EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, NULL, seed, HASH_SIZE)
                         : p256_from_seed(seed);
    must(pair);
    return pair;
}

void keypair_public(EVP_PKEY *pair, uint8_t out[POINT_SIZE])
{
    size_t size;
    must(EVP_PKEY_get_octet_string_param(pair, OSSL_PKEY_PARAM_PUB_KEY, out, POINT_SIZE, &size));
}

bool keypair_agree(EVP_PKEY *pair, const uint8_t peer[POINT_SIZE], uint8_t out[HASH_SIZE])
{
    EVP_PKEY *other = p256_import(peer, NULL);
    if (!other)
        return false;
    size_t size = HASH_SIZE;
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(pair, NULL);
    must(context && EVP_PKEY_derive_init(context) > 0 &&
         EVP_PKEY_derive_set_peer(context, other) > 0 && EVP_PKEY_derive(context, out, &size) > 0);
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(other);
    return true;
}

/* Applies high_s to a DER signature, gives r and s side by side, and returns the new size. */
static size_t finish_ecdsa(uint8_t der[SIGNATURE_MAX], size_t size, uint8_t *halves)
{
    const uint8_t *cursor = der;
    ECDSA_SIG *signature = d2i_ECDSA_SIG(NULL, &cursor, (long)size);
    must(signature);
    BIGNUM *r = BN_dup(ECDSA_SIG_get0_r(signature));
    BIGNUM *s = BN_dup(ECDSA_SIG_get0_s(signature));
    BIGNUM *negated = BN_new();
    must(r && s && negated && BN_sub(negated, EC_GROUP_get0_order(p256()), s));
    if (key->high_s && BN_cmp(negated, s) > 0)
        BN_swap(negated, s);
    must(BN_bn2binpad(r, halves, COORDINATE_SIZE) > 0 &&
         BN_bn2binpad(s, halves + COORDINATE_SIZE, COORDINATE_SIZE) > 0 &&
         ECDSA_SIG_set0(signature, r, s));
    int written = i2d_ECDSA_SIG(signature, &der);
    must(written > 0);
    BN_free(negated);
    ECDSA_SIG_free(signature);
    return (size_t)written;
}

void keypair_sign(EVP_PKEY *pair, const struct buffer *message, const char *purpose,
                  struct buffer *out)
{
    bool is_ecdsa = EVP_PKEY_is_a(pair, "EC");
    uint8_t signature[SIGNATURE_MAX], halves[2 * COORDINATE_SIZE];
    size_t size = sizeof signature;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    must(context && EVP_DigestSignInit(context, NULL, is_ecdsa ? EVP_sha256() : NULL, NULL, pair) &&
         EVP_DigestSign(context, signature, &size, message->bytes, message->size));
    EVP_MD_CTX_free(context);
    if (is_ecdsa)
        size = finish_ecdsa(signature, size, halves);
    else
        memcpy(halves, signature, sizeof halves);
    buffer_add(out, signature, size);

    char r[2 * COORDINATE_SIZE + 1], s[sizeof r], text[2 * MESSAGE_MAX + 1];
    must(OPENSSL_buf2hexstr_ex(r, sizeof r, NULL, halves, COORDINATE_SIZE, 0) &&
         OPENSSL_buf2hexstr_ex(s, sizeof s, NULL, halves + COORDINATE_SIZE, COORDINATE_SIZE, 0) &&
         OPENSSL_buf2hexstr_ex(text, sizeof text, NULL, message->bytes, message->size, 0));
    log_event("signature purpose=%s suite=%s r=%s s=%s message=%s", purpose,
              is_ecdsa ? "es256" : "eddsa", r, s, text);
}

void keypair_certify(EVP_PKEY *pair, struct buffer *out)
{
    X509 *certificate = X509_new();
    must(certificate);
    X509_NAME *name = X509_get_subject_name(certificate);
    must(X509_set_version(certificate, X509_VERSION_3) &&
         ASN1_INTEGER_set(X509_get_serialNumber(certificate), 1) &&
         X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, (const uint8_t *)"Software key", -1,
                                    -1, 0) &&
         X509_set_issuer_name(certificate, name) &&
         X509_gmtime_adj(X509_getm_notBefore(certificate), 0) &&
         X509_gmtime_adj(X509_getm_notAfter(certificate), 86400) &&
         X509_set_pubkey(certificate, pair) && X509_sign(certificate, pair, EVP_sha256()));
    uint8_t *der = NULL;
    int size = i2d_X509(certificate, &der);
    must(size > 0);
    buffer_add(out, der, (size_t)size);
    OPENSSL_free(der);
    X509_free(certificate);
}
