/* libcrypto, in the shapes that CTAP needs. A library failure ends the program. */
#ifndef SOFTKEY_CRYPTO_H
#define SOFTKEY_CRYPTO_H

#include <openssl/evp.h>

#include "buffer.h"
#include "state.h"

enum {
    COSE_ES256 = -7,
    COSE_EDDSA = -8,
    COSE_ECDH = -25
};
enum {
    COORDINATE_SIZE = 32,
    POINT_SIZE = 65,
    AES_BLOCK = 16
};

void random_bytes(uint8_t *out, size_t size);
void sha256(const void *data, size_t size, uint8_t out[HASH_SIZE]);
void hmac_sha256(const uint8_t secret[HASH_SIZE], const void *data, size_t size,
                 uint8_t out[HASH_SIZE]);
/* HKDF-SHA-256 with a zero salt. */
void hkdf(const uint8_t secret[HASH_SIZE], const void *info, size_t info_size, uint8_t *out,
          size_t size);
/* AES-256-CBC over whole blocks, appended to `out`. */
void aes_cbc(bool encrypt, const uint8_t secret[HASH_SIZE], const uint8_t iv[AES_BLOCK],
             const uint8_t *data, size_t size, struct buffer *out);

EVP_PKEY *keypair_from_seed(int algorithm, const uint8_t seed[HASH_SIZE]);
/* An uncompressed P-256 point, or the 32 bytes of an Ed25519 key. */
void keypair_public(EVP_PKEY *pair, uint8_t out[POINT_SIZE]);
/* False if `peer` is not on the curve. */
bool keypair_agree(EVP_PKEY *pair, const uint8_t peer[POINT_SIZE], uint8_t out[HASH_SIZE]);
/* Appends the signature to `out` and logs it under `purpose`. */
void keypair_sign(EVP_PKEY *pair, const struct buffer *message, const char *purpose,
                  struct buffer *out);
/* Appends a self-signed X.509 certificate. */
void keypair_certify(EVP_PKEY *pair, struct buffer *out);

#endif
