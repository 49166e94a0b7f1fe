#include "pin_protocol.h"

#include <string.h>

static EVP_PKEY *agreement_pair;

static EVP_PKEY *agreement_key(void)
{
    if (!agreement_pair) {
        uint8_t seed[HASH_SIZE];
        random_bytes(seed, sizeof seed);
        agreement_pair = keypair_from_seed(COSE_ECDH, seed);
    }
    return agreement_pair;
}

cbor_item_t *pin_new_agreement_key(void)
{
    return new_cose_key(agreement_key(), COSE_ECDH);
}

void pin_forget_agreement_key(void)
{
    EVP_PKEY_free(agreement_pair);
    agreement_pair = NULL;
}

bool pin_session_open(struct pin_session *session, int protocol, const cbor_item_t *peer_key)
{
    static const char hmac_label[] = "CTAP2 HMAC key", aes_label[] = "CTAP2 AES key";
    struct bytes x = as_bytes(get(peer_key, -2)), y = as_bytes(get(peer_key, -3));
    if (x.size != COORDINATE_SIZE || y.size != COORDINATE_SIZE)
        return false;
    uint8_t point[POINT_SIZE] = {0x04}, shared[HASH_SIZE];
    memcpy(point + 1, x.data, x.size);
    memcpy(point + 1 + x.size, y.data, y.size);
    if (!keypair_agree(agreement_key(), point, shared))
        return false;
    session->protocol = protocol;
    if (protocol == 1) {
        sha256(shared, sizeof shared, session->hmac_key);
        memcpy(session->aes_key, session->hmac_key, HASH_SIZE);
    } else {
        hkdf(shared, hmac_label, strlen(hmac_label), session->hmac_key, HASH_SIZE);
        hkdf(shared, aes_label, strlen(aes_label), session->aes_key, HASH_SIZE);
    }
    return true;
}

void pin_encrypt(const struct pin_session *session, const uint8_t *data, size_t size,
                 struct buffer *out)
{
    uint8_t iv[AES_BLOCK] = {0};
    if (session->protocol == 2) {
        random_bytes(iv, sizeof iv);
        buffer_add(out, iv, sizeof iv);
    }
    aes_cbc(true, session->aes_key, iv, data, size, out);
}

bool pin_decrypt(const struct pin_session *session, struct bytes sealed, struct buffer *out)
{
    uint8_t iv[AES_BLOCK] = {0};
    size_t iv_size = session->protocol == 2 ? sizeof iv : 0;
    if (sealed.size <= iv_size || sealed.size % AES_BLOCK != 0)
        return false;
    memcpy(iv, sealed.data, iv_size);
    aes_cbc(false, session->aes_key, iv, sealed.data + iv_size, sealed.size - iv_size, out);
    return true;
}

bool pin_tag_is_valid(int protocol, const uint8_t secret[HASH_SIZE], const uint8_t *data,
                      size_t size, struct bytes tag)
{
    uint8_t expected[HASH_SIZE];
    hmac_sha256(secret, data, size, expected);
    return tag.size == (protocol == 1 ? HASH_SIZE / 2 : HASH_SIZE) &&
           memcmp(expected, tag.data, tag.size) == 0;
}
