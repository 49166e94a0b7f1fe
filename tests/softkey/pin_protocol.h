/* The cryptography of PIN/UV auth protocols 1 and 2. */
#ifndef SOFTKEY_PIN_PROTOCOL_H
#define SOFTKEY_PIN_PROTOCOL_H

#include "items.h"

struct pin_session {
    int protocol;
    uint8_t hmac_key[HASH_SIZE], aes_key[HASH_SIZE];
};

cbor_item_t *pin_new_agreement_key(void);
void pin_forget_agreement_key(void);
bool pin_session_open(struct pin_session *session, int protocol, const cbor_item_t *peer_key);
void pin_encrypt(const struct pin_session *session, const uint8_t *data, size_t size,
                 struct buffer *out);
bool pin_decrypt(const struct pin_session *session, struct bytes sealed, struct buffer *out);
bool pin_tag_is_valid(int protocol, const uint8_t secret[HASH_SIZE], const uint8_t *data,
                      size_t size, struct bytes tag);

#endif
