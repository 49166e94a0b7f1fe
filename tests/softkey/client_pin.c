/* authenticatorClientPIN: setting the PIN, counting tries and handing out tokens. */
#include <stdlib.h>
#include <string.h>

#include "events.h"
#include "pin_protocol.h"
#include "verification.h"

enum {
    PROTOCOL = 1,
    SUBCOMMAND,
    PEER_KEY,
    TAG,
    NEW_PIN,
    PIN_HASH,
    PERMISSIONS = 9,
    RP_ID
};
enum {
    REPLY_KEY = 1,
    REPLY_TOKEN,
    REPLY_PIN_RETRIES,
    REPLY_POWER_CYCLE,
    REPLY_UV_RETRIES
};
enum {
    GET_PIN_RETRIES = 1,
    GET_KEY_AGREEMENT,
    SET_PIN,
    CHANGE_PIN,
    GET_PIN_TOKEN,
    GET_TOKEN_BY_FINGERPRINT,
    GET_UV_RETRIES,
    GET_TOKEN_BY_PIN = 9,
};
enum {
    TRIES_PER_POWER_CYCLE = 3,
    PADDED_PIN_SIZE = 64
};

static unsigned wrong_in_a_row;
static bool has_had_pin;

bool is_sealed(void)
{
    return key->sealed_until_pin && key->has_pin && !has_had_pin;
}

enum status pin_lockout(void)
{
    if (key->pin_retries == 0)
        return ERR_PIN_BLOCKED;
    return wrong_in_a_row >= TRIES_PER_POWER_CYCLE ? ERR_PIN_AUTH_BLOCKED : OK;
}

static enum status check_pin(const struct pin_session *session, const cbor_item_t *request)
{
    if (!key->has_pin)
        return ERR_PIN_NOT_SET;
    if (pin_lockout() != OK) {
        log_event("pin result=blocked retries=%u", key->pin_retries);
        return pin_lockout();
    }
    struct buffer hash = {0};
    if (!pin_decrypt(session, as_bytes(get(request, PIN_HASH)), &hash))
        return ERR_INVALID_PARAMETER;
    if (hash.size != PIN_HASH_SIZE || memcmp(hash.bytes, key->pin_hash, PIN_HASH_SIZE) != 0) {
        wrong_in_a_row++;
        pin_forget_agreement_key();
        log_event("pin result=wrong retries=%u", --key->pin_retries);
        return pin_lockout() != OK ? pin_lockout() : ERR_PIN_INVALID;
    }
    wrong_in_a_row = 0;
    has_had_pin = true;
    key->pin_retries = PIN_TRIES;
    key->uv_retries = FINGERPRINT_TRIES;
    log_event("pin result=right retries=%u", key->pin_retries);
    return OK;
}

static bool is_acceptable(const uint8_t *pin, size_t size)
{
    size_t characters = 0;
    bool is_a_run = abs(pin[1] - pin[0]) <= 1;
    for (size_t i = 0; i < size; i++) {
        /* CTAP counts code points, so UTF-8's continuation bytes add nothing. */
        characters += (pin[i] & 0xc0) != 0x80;
        if (i > 0 && pin[i] - pin[i - 1] != pin[1] - pin[0])
            is_a_run = false;
    }
    return characters >= key->min_pin_length && size <= PIN_MAX &&
           !(key->pin_complexity && is_a_run);
}

static enum status store_pin(const struct pin_session *session, const cbor_item_t *request,
                             bool is_change)
{
    struct bytes sealed = as_bytes(get(request, NEW_PIN)), old = as_bytes(get(request, PIN_HASH));
    if (!sealed.data || (is_change && !old.data))
        return ERR_MISSING_PARAMETER;
    struct buffer tagged = {0}, pin = {0};
    buffer_add(&tagged, sealed.data, sealed.size);
    if (is_change)
        buffer_add(&tagged, old.data, old.size);
    if ((key->has_pin && !is_change) ||
        !pin_tag_is_valid(session->protocol, session->hmac_key, tagged.bytes, tagged.size,
                          as_bytes(get(request, TAG))))
        return ERR_PIN_AUTH_INVALID;
    enum status status = is_change ? check_pin(session, request) : OK;
    if (status != OK)
        return status;
    if (!pin_decrypt(session, sealed, &pin) || pin.size != PADDED_PIN_SIZE)
        return ERR_INVALID_PARAMETER;
    size_t length = strnlen((const char *)pin.bytes, pin.size);
    if (!is_acceptable(pin.bytes, length))
        return ERR_PIN_POLICY_VIOLATION;
    state_set_pin(pin.bytes, length);
    token_revoke();
    log_event("new_pin");
    return OK;
}

static enum status grant_token(const struct pin_session *session, int64_t subcommand,
                               const cbor_item_t *request, cbor_item_t *reply)
{
    bool by_fingerprint = subcommand == GET_TOKEN_BY_FINGERPRINT;
    unsigned permissions = MAY_MAKE_CREDENTIAL | MAY_GET_ASSERTION;
    if (key->ctap == CTAP_2_0)
        permissions |= MAY_MANAGE_CREDENTIALS;
    if (subcommand != GET_PIN_TOKEN) {
        if (key->ctap != CTAP_2_1)
            return ERR_INVALID_SUBCOMMAND;
        permissions = (unsigned)as_int(get(request, PERMISSIONS), 0);
    }
    if (permissions == 0)
        return ERR_INVALID_PARAMETER;
    if (by_fingerprint && !verifies_by_itself())
        return ERR_NOT_ALLOWED;
    enum status status = by_fingerprint ? verify_on_key() : check_pin(session, request);
    if (status != OK)
        return status;
    const uint8_t *token =
        token_issue(session->protocol, permissions, as_text(get(request, RP_ID)), by_fingerprint);
    struct buffer sealed = {0};
    pin_encrypt(session, token, HASH_SIZE, &sealed);
    put(reply, REPLY_TOKEN, cbor_build_bytestring(sealed.bytes, sealed.size));
    return OK;
}

static bool is_offered(int64_t protocol)
{
    return (protocol == 1 && key->pin_protocol != PIN_PROTOCOL_2) ||
           (protocol == 2 && key->pin_protocol != PIN_PROTOCOL_1);
}

enum status client_pin(const cbor_item_t *request, cbor_item_t *reply)
{
    int64_t subcommand = as_int(get(request, SUBCOMMAND), 0);
    int64_t protocol = as_int(get(request, PROTOCOL), 0);
    struct pin_session session;

    if (key->no_client_pin && subcommand != GET_KEY_AGREEMENT &&
        subcommand != GET_TOKEN_BY_FINGERPRINT && subcommand != GET_UV_RETRIES)
        return ERR_UNSUPPORTED_OPTION;
    switch (subcommand) {
    case GET_PIN_RETRIES:
        put(reply, REPLY_PIN_RETRIES, new_int(key->pin_retries));
        if (key->ctap == CTAP_2_1)
            put(reply, REPLY_POWER_CYCLE, cbor_build_bool(pin_lockout() == ERR_PIN_AUTH_BLOCKED));
        return OK;
    case GET_UV_RETRIES:
        if (key->ctap != CTAP_2_1 || !verifies_by_itself())
            return ERR_INVALID_SUBCOMMAND;
        put(reply, REPLY_UV_RETRIES, new_int(key->uv_retries));
        return OK;
    case GET_KEY_AGREEMENT:
        if (!is_offered(protocol))
            return ERR_INVALID_PARAMETER;
        put(reply, REPLY_KEY, pin_new_agreement_key());
        return OK;
    case SET_PIN:
    case CHANGE_PIN:
    case GET_PIN_TOKEN:
    case GET_TOKEN_BY_FINGERPRINT:
    case GET_TOKEN_BY_PIN:
        if (!is_offered(protocol) ||
            !pin_session_open(&session, (int)protocol, get(request, PEER_KEY)))
            return ERR_INVALID_PARAMETER;
        if (subcommand == SET_PIN || subcommand == CHANGE_PIN)
            return store_pin(&session, request, subcommand == CHANGE_PIN);
        return grant_token(&session, subcommand, request, reply);
    default:
        return ERR_INVALID_SUBCOMMAND;
    }
}
