/* authenticatorGetAssertion and authenticatorGetNextAssertion. */
#include <string.h>

#include "events.h"
#include "presence.h"
#include "verification.h"

enum {
    RP_ID = 1,
    CLIENT_HASH,
    ALLOW_LIST,
    EXTENSIONS,
    OPTIONS,
    TAG,
    PROTOCOL
};
enum {
    REPLY_CREDENTIAL = 1,
    REPLY_DATA,
    REPLY_SIGNATURE,
    REPLY_USER,
    REPLY_COUNT
};

struct match {
    struct credential credential;
    const struct resident *resident;
};

/* Matches not yet returned. They leave from the end, so the newest comes first. */
static struct {
    struct match matches[RESIDENT_MAX];
    size_t count;
    unsigned flags;
    uint8_t client_hash[HASH_SIZE];
} pending;

static size_t find_matches(const cbor_item_t *list, const uint8_t *rp_hash, unsigned flags)
{
    if (length_of(list) > 0) {
        pending.matches[0].resident = NULL;
        return find_listed(list, rp_hash, flags, &pending.matches[0].credential);
    }
    size_t count = 0;
    for (size_t i = 0; i < key->resident_count; i++) {
        struct match *match = &pending.matches[count];
        match->resident = &key->residents[i];
        const struct handle *id = &match->resident->handle;
        if (credential_open(&match->credential, rp_hash, id->bytes, id->size) &&
            (match->credential.protection == PROTECT_NONE || flags & FLAG_UV))
            count++;
    }
    return count;
}

enum status get_next_assertion(const cbor_item_t *request, cbor_item_t *reply)
{
    (void)request;
    if (pending.count == 0)
        return ERR_NOT_ALLOWED;
    const struct match *match = &pending.matches[--pending.count];
    const struct handle *id = &match->credential.handle;
    struct buffer data = {0}, signature = {0};
    credential_assert(&match->credential, pending.flags, pending.client_hash, &data, &signature);

    cbor_item_t *descriptor = new_map();
    put_named(descriptor, "id", cbor_build_bytestring(id->bytes, id->size));
    put_named(descriptor, "type", cbor_build_string("public-key"));
    put(reply, REPLY_CREDENTIAL, descriptor);
    put(reply, REPLY_DATA, cbor_build_bytestring(data.bytes, data.size));
    put(reply, REPLY_SIGNATURE, cbor_build_bytestring(signature.bytes, signature.size));
    if (match->resident) {
        cbor_item_t *user = new_map();
        put_named(user, "id",
                  cbor_build_bytestring(match->resident->user_id, match->resident->user_id_size));
        put(reply, REPLY_USER, user);
    }
    return OK;
}

/* A CTAP 2.0 key wants a touch before it admits that it lacks the credential. */
static enum status report_no_match(bool wants_touch, unsigned flags)
{
    bool blinks = key->ctap == CTAP_2_0 && wants_touch && !(flags & FLAG_UP);
    enum status status = blinks ? presence_await() : OK;
    return status == OK ? ERR_NO_CREDENTIALS : status;
}

enum status get_assertion(const cbor_item_t *request, cbor_item_t *reply)
{
    struct bytes rp_id = as_text(get(request, RP_ID));
    struct bytes client_hash = as_bytes(get(request, CLIENT_HASH));
    const cbor_item_t *list = get(request, ALLOW_LIST);
    bool wants_touch = as_bool(get_named(get(request, OPTIONS), "up"), true);
    pending.count = 0;
    log_event("request up=%s listed=%zu", wants_touch ? "yes" : "no", length_of(list));
    if (!rp_id.data || client_hash.size != HASH_SIZE)
        return ERR_MISSING_PARAMETER;
    if (list_is_too_long(list))
        return ERR_LIMIT_EXCEEDED;

    uint8_t rp_hash[HASH_SIZE];
    sha256(rp_id.data, rp_id.size, rp_hash);
    struct verification verification = {
        .permission = MAY_GET_ASSERTION,
        .rp_hash = rp_hash,
        .client_hash = client_hash.data,
        .token_tag = get(request, TAG),
        .protocol = get(request, PROTOCOL),
        .uv_option = as_bool(get_named(get(request, OPTIONS), "uv"), false),
        .required = key->always_uv && wants_touch,
    };
    unsigned flags = 0;
    enum status status = verify_user(&verification, &flags);
    if (status != OK)
        return status;
    size_t count = find_matches(list, rp_hash, flags);
    if (count == 0)
        return report_no_match(wants_touch, flags);
    if (wants_touch)
        status = require_presence(&flags);
    if (status != OK)
        return status;

    pending.count = count;
    pending.flags = wants_touch ? flags : flags & FLAG_UV;
    memcpy(pending.client_hash, client_hash.data, HASH_SIZE);
    status = get_next_assertion(request, reply);
    if (count > 1)
        put(reply, REPLY_COUNT, new_int((int64_t)count));
    return status;
}
