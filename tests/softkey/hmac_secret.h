/* The hmac-secret extension of authenticatorGetAssertion. */
#ifndef SOFTKEY_HMAC_SECRET_H
#define SOFTKEY_HMAC_SECRET_H

#include "ctap2.h"

/* Keeps the salts of a request's extensions, if it has any, for the assertions that answer it. */
enum status hmac_secret_begin(const cbor_item_t *extensions, bool wants_touch);
/* Appends the encoded extension outputs, or nothing. */
void hmac_secret_answer(const struct credential *credential, unsigned flags, struct buffer *out);

#endif
