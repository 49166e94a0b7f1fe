/* Credentials are derived from the key's secret and their id, so only resident ones are stored. */
#ifndef SOFTKEY_CREDENTIAL_H
#define SOFTKEY_CREDENTIAL_H

#include "crypto.h"

enum {
    FLAG_UP = 0x01,
    FLAG_UV = 0x04,
    FLAG_AT = 0x40,
    FLAG_ED = 0x80
};
enum {
    PROTECT_NONE = 1,
    PROTECT_UNLESS_LISTED = 2,
    PROTECT_ALWAYS = 3
};

struct credential {
    uint8_t rp_hash[HASH_SIZE];
    struct handle handle;
    int algorithm;
    unsigned protection;
    bool made_by_u2f;
    bool has_secret; /* hmac-secret was asked for at its creation */
};

void credential_create(struct credential *out, const uint8_t rp_hash[HASH_SIZE], int algorithm,
                       unsigned protection, size_t id_size, bool by_u2f);
/* False unless this key made `id` for this relying party. */
bool credential_open(struct credential *out, const uint8_t rp_hash[HASH_SIZE], const uint8_t *id,
                     size_t id_size);
EVP_PKEY *credential_keypair(const struct credential *credential);
/* Changes the id of a credential that was just made. */
void credential_add_secret(struct credential *credential);
/* What CTAP calls CredRandomWithUV and CredRandomWithoutUV. */
void credential_secret(const struct credential *credential, bool verified, uint8_t out[HASH_SIZE]);

/* Starts authenticator data, advancing the counter. */
void credential_begin_data(const struct credential *credential, unsigned flags,
                           struct buffer *data);
/* Makes an assertion's authenticator data and signature, misbehaving as the switches say. */
void credential_assert(const struct credential *credential, unsigned flags,
                       const uint8_t client_hash[HASH_SIZE], const struct buffer *extensions,
                       struct buffer *data, struct buffer *signature);
/* Appends the attestation certificate and its signature over `message`. */
void attest(const struct buffer *message, struct buffer *certificate, struct buffer *signature);

#endif
