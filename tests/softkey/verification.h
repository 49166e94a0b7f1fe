/* How a request shows that the user is verified and present: by token or by fingerprint. */
#ifndef SOFTKEY_VERIFICATION_H
#define SOFTKEY_VERIFICATION_H

#include "ctap2.h"

enum {
    MAY_MAKE_CREDENTIAL = 0x01,
    MAY_GET_ASSERTION = 0x02,
    MAY_MANAGE_CREDENTIALS = 0x04
};

struct verification {
    unsigned permission;
    const uint8_t *rp_hash, *client_hash;
    const cbor_item_t *token_tag, *protocol;
    bool uv_option;
    bool required;
};

/* Replaces the token. An absent `rp_id` leaves it good for any relying party. */
const uint8_t *token_issue(int protocol, unsigned permissions, struct bytes rp_id, bool touched);
void token_revoke(void);
/* Whether the tag is the token's over the message, and the token has the permission. */
bool token_permits(unsigned permission, int64_t protocol, const struct buffer *message,
                   struct bytes tag);

/* A key verifies by itself if it has a fingerprint sensor or a screen. */
bool verifies_by_itself(void);
enum status verify_on_key(void);
/* Adds FLAG_UV to `flags` if the user is verified, and FLAG_UP if that took a touch. */
enum status verify_user(const struct verification *request, unsigned *flags);
/* Adds FLAG_UP, waiting for a touch unless verification took one. */
enum status require_presence(unsigned *flags);

#endif
