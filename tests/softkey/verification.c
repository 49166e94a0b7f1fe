#include "verification.h"

#include <string.h>

#include "events.h"
#include "pin_protocol.h"
#include "presence.h"

static struct {
    uint8_t secret[HASH_SIZE], rp_hash[HASH_SIZE];
    int protocol;
    unsigned permissions;
    bool has_rp, touched;
} token;

const uint8_t *token_issue(int protocol, unsigned permissions, struct bytes rp_id, bool touched)
{
    random_bytes(token.secret, sizeof token.secret);
    token.protocol = protocol;
    token.permissions = permissions;
    token.touched = touched;
    token.has_rp = rp_id.data != NULL;
    if (token.has_rp)
        sha256(rp_id.data, rp_id.size, token.rp_hash);
    return token.secret;
}

void token_revoke(void)
{
    token.permissions = 0;
}

bool token_permits(unsigned permission, int64_t protocol, const struct buffer *message,
                   struct bytes tag)
{
    return protocol == token.protocol && (token.permissions & permission) &&
           pin_tag_is_valid(token.protocol, token.secret, message->bytes, message->size, tag);
}

bool verifies_by_itself(void)
{
    return key->screen || key->fingerprint != FINGERPRINT_NONE;
}

enum status verify_on_key(void)
{
    if (key->screen)
        return presence_await();
    if (key->uv_retries == 0) {
        log_event("fingerprint result=blocked retries=0");
        return ERR_UV_BLOCKED;
    }
    enum status status = presence_await();
    if (status != OK)
        return status;
    bool matches = key->fingerprint == FINGERPRINT_GOOD;
    key->uv_retries = matches ? FINGERPRINT_TRIES : key->uv_retries - 1;
    log_event("fingerprint result=%s retries=%u", matches ? "right" : "wrong", key->uv_retries);
    if (matches)
        return OK;
    return key->uv_retries ? ERR_UV_INVALID : ERR_UV_BLOCKED;
}

static enum status verify_by_token(const struct verification *request, unsigned *flags)
{
    struct bytes tag = as_bytes(request->token_tag);
    if (tag.size == 0) {
        /* An empty tag is how a host lets the user choose a key by touching it. */
        enum status status = presence_await();
        if (status != OK)
            return status;
        return key->has_pin ? ERR_PIN_INVALID : ERR_PIN_NOT_SET;
    }
    struct buffer message = {0};
    buffer_add(&message, request->client_hash, HASH_SIZE);
    if (!token_permits(request->permission, as_int(request->protocol, 0), &message, tag) ||
        (token.has_rp && memcmp(token.rp_hash, request->rp_hash, HASH_SIZE) != 0))
        return ERR_PIN_AUTH_INVALID;
    *flags |= FLAG_UV | (token.touched ? FLAG_UP : 0U);
    return OK;
}

static enum status verify_by_option(unsigned *flags)
{
    if (!verifies_by_itself())
        return key->ctap == CTAP_2_1 ? ERR_INVALID_OPTION : ERR_UNSUPPORTED_OPTION;
    enum status status = verify_on_key();
    if (status == OK)
        *flags |= FLAG_UV | FLAG_UP;
    /* The codes for a failed fingerprint belong to the token commands of CTAP 2.1. */
    if (status == ERR_UV_BLOCKED && key->has_pin)
        return ERR_PIN_REQUIRED;
    return status == ERR_UV_BLOCKED || status == ERR_UV_INVALID ? ERR_OPERATION_DENIED : status;
}

enum status verify_user(const struct verification *request, unsigned *flags)
{
    if (request->token_tag)
        return verify_by_token(request, flags);
    if (request->uv_option || (request->required && key->always_uv && verifies_by_itself()))
        return verify_by_option(flags);
    return request->required ? (enum status)key->unverified_status : OK;
}

enum status require_presence(unsigned *flags)
{
    enum status status = *flags & FLAG_UP ? OK : presence_await();
    if (status != OK)
        return status;
    *flags |= FLAG_UP;
    /* In CTAP 2.1 a token is good for one touch. */
    if (key->ctap == CTAP_2_1)
        token_revoke();
    return OK;
}
