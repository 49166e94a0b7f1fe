#include "hmac_secret.h"

#include "events.h"
#include "pin_protocol.h"

enum {
    PEER_KEY = 1,
    SALTS,
    TAG,
    PROTOCOL
};

static struct pin_session session;
static struct buffer salts;

static enum status read_salts(const cbor_item_t *input)
{
    struct bytes sealed = as_bytes(get(input, SALTS));
    int64_t protocol = as_int(get(input, PROTOCOL), 1);
    if ((protocol != 1 && protocol != 2) ||
        key->pin_protocol == (protocol == 1 ? PIN_PROTOCOL_2 : PIN_PROTOCOL_1) || !sealed.data ||
        !pin_session_open(&session, (int)protocol, get(input, PEER_KEY)))
        return ERR_INVALID_PARAMETER;
    if (!pin_tag_is_valid(session.protocol, session.hmac_key, sealed.data, sealed.size,
                          as_bytes(get(input, TAG))))
        return ERR_PIN_AUTH_INVALID;
    bool read = pin_decrypt(&session, sealed, &salts);
    return read && (salts.size == HASH_SIZE || salts.size == 2 * (size_t)HASH_SIZE)
               ? OK
               : ERR_INVALID_LENGTH;
}

enum status hmac_secret_begin(const cbor_item_t *extensions, bool wants_touch)
{
    const cbor_item_t *input = get_named(extensions, "hmac-secret");
    salts.size = 0;
    if (!input || key->hmac_secret == HMAC_SECRET_NO || key->hmac_secret == HMAC_SECRET_IGNORED)
        return OK;
    if (key->hmac_secret == HMAC_SECRET_REFUSED)
        return ERR_UNSUPPORTED_OPTION;
    if (!wants_touch && key->secret_untouched != UNTOUCHED_GIVEN)
        return key->secret_untouched == UNTOUCHED_REFUSED ? ERR_UNSUPPORTED_OPTION : OK;
    return read_salts(input);
}

void hmac_secret_answer(const struct credential *credential, unsigned flags, struct buffer *out)
{
    if (salts.size == 0 || (key->hmac_secret == HMAC_SECRET_IF_ASKED && !credential->has_secret))
        return;
    uint8_t secret[HASH_SIZE], outputs[2 * HASH_SIZE] = {0};
    credential_secret(credential, (flags & FLAG_UV) && !key->secret_ignores_pin, secret);
    for (size_t at = 0; at < salts.size; at += HASH_SIZE)
        hmac_sha256(secret, salts.bytes + at, HASH_SIZE, outputs + at);
    unsigned long long start = 0;
    for (size_t at = 0; at < sizeof start; at++)
        start = start << 8 | outputs[at];
    log_event("secret salts=%zu up=%s uv=%s start=%016llx", salts.size / HASH_SIZE,
              flags & FLAG_UP ? "yes" : "no", flags & FLAG_UV ? "yes" : "no", start);

    struct buffer sealed = {0};
    pin_encrypt(&session, outputs, salts.size, &sealed);
    cbor_item_t *extensions = new_map();
    put_named(extensions, "hmac-secret", cbor_build_bytestring(sealed.bytes, sealed.size));
    encode(extensions, out);
}
