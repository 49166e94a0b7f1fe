/* An id is a byte of properties, a nonce, and a tag over both that fills the rest. */
#include "credential.h"

#include <string.h>

enum {
    HEAD_SIZE = 8,
    EDDSA_BIT = 0x01,
    U2F_BIT = 0x08,
    SECRET_BIT = 0x40,
    PROTECTION_SHIFT = 1,
    PROTECTION_MASK = 0x03
};
enum purpose {
    FOR_TAG,
    FOR_SIGNING,
    FOR_WRONG_KEY,
    FOR_SECRET,
    FOR_VERIFIED_SECRET
};

static void derive(const struct credential *credential, enum purpose purpose, uint8_t *out,
                   size_t size)
{
    struct buffer info = {0};
    buffer_add_number(&info, purpose, 1);
    buffer_add_number(&info, (uint32_t)credential->handle.size, 2);
    buffer_add(&info, credential->rp_hash, HASH_SIZE);
    buffer_add(&info, credential->handle.bytes, HEAD_SIZE);
    const uint8_t seeded[HASH_SIZE] = {(uint8_t)key->seed};
    hkdf(key->seed ? seeded : key->secret, info.bytes, info.size, out, size);
}

static EVP_PKEY *derive_keypair(const struct credential *credential, enum purpose purpose)
{
    uint8_t seed[HASH_SIZE];
    derive(credential, purpose, seed, sizeof seed);
    return keypair_from_seed(credential->algorithm, seed);
}

void credential_create(struct credential *out, const uint8_t rp_hash[HASH_SIZE], int algorithm,
                       unsigned protection, size_t id_size, bool by_u2f)
{
    *out = (struct credential){.handle.size = id_size,
                               .algorithm = algorithm,
                               .protection = protection,
                               .made_by_u2f = by_u2f};
    memcpy(out->rp_hash, rp_hash, HASH_SIZE);
    uint8_t *id = out->handle.bytes;
    random_bytes(id, HEAD_SIZE);
    id[0] = (uint8_t)(protection << PROTECTION_SHIFT | (algorithm == COSE_EDDSA ? EDDSA_BIT : 0) |
                      (by_u2f ? U2F_BIT : 0));
    derive(out, FOR_TAG, id + HEAD_SIZE, id_size - HEAD_SIZE);
}

bool credential_open(struct credential *out, const uint8_t rp_hash[HASH_SIZE], const uint8_t *id,
                     size_t id_size)
{
    if (id_size < HANDLE_MIN || id_size > HANDLE_MAX)
        return false;
    *out = (struct credential){.handle.size = id_size,
                               .algorithm = id[0] & EDDSA_BIT ? COSE_EDDSA : COSE_ES256,
                               .protection = PROTECT_NONE};
    memcpy(out->rp_hash, rp_hash, HASH_SIZE);
    memcpy(out->handle.bytes, id, id_size);
    if (key->claim_all)
        return true;
    out->protection = id[0] >> PROTECTION_SHIFT & PROTECTION_MASK;
    out->made_by_u2f = (id[0] & U2F_BIT) != 0;
    out->has_secret = (id[0] & SECRET_BIT) != 0;
    uint8_t tag[HANDLE_MAX];
    derive(out, FOR_TAG, tag, id_size - HEAD_SIZE);
    return memcmp(tag, id + HEAD_SIZE, id_size - HEAD_SIZE) == 0;
}

EVP_PKEY *credential_keypair(const struct credential *credential)
{
    return derive_keypair(credential, FOR_SIGNING);
}

void credential_add_secret(struct credential *credential)
{
    struct handle *id = &credential->handle;
    credential->has_secret = true;
    id->bytes[0] |= SECRET_BIT;
    derive(credential, FOR_TAG, id->bytes + HEAD_SIZE, id->size - HEAD_SIZE);
}

void credential_secret(const struct credential *credential, bool verified, uint8_t out[HASH_SIZE])
{
    derive(credential, verified ? FOR_VERIFIED_SECRET : FOR_SECRET, out, HASH_SIZE);
}

void credential_begin_data(const struct credential *credential, unsigned flags, struct buffer *data)
{
    buffer_add(data, credential->rp_hash, HASH_SIZE);
    buffer_add_number(data, flags, 1);
    buffer_add_number(data, key->zero_counter ? 0 : ++key->counter, 4);
}

void credential_assert(const struct credential *credential, unsigned flags,
                       const uint8_t client_hash[HASH_SIZE], const struct buffer *extensions,
                       struct buffer *data, struct buffer *signature)
{
    const char *purpose = flags & FLAG_UP ? "assertion" : "probe";
    flags &= ~((key->omit_up ? FLAG_UP : 0U) | (key->omit_uv ? FLAG_UV : 0U));
    flags |= (key->set_at ? FLAG_AT : 0U) | (key->set_ed ? FLAG_ED : 0U);
    bool extended = extensions && extensions->size > 0;
    credential_begin_data(credential, flags | (extended ? FLAG_ED : 0U), data);
    if (extended)
        buffer_add(data, extensions->bytes, extensions->size);
    struct buffer message = *data;
    buffer_add(&message, client_hash, HASH_SIZE);
    EVP_PKEY *pair = derive_keypair(credential, key->wrong_key ? FOR_WRONG_KEY : FOR_SIGNING);
    keypair_sign(pair, &message, purpose, signature);
    EVP_PKEY_free(pair);
}

void attest(const struct buffer *message, struct buffer *certificate, struct buffer *signature)
{
    static const char label[] = "attestation";
    uint8_t seed[HASH_SIZE];
    hkdf(key->secret, label, sizeof label, seed, sizeof seed);
    EVP_PKEY *pair = keypair_from_seed(COSE_ES256, seed);
    keypair_certify(pair, certificate);
    keypair_sign(pair, message, label, signature);
    EVP_PKEY_free(pair);
}
