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
    bool omits_id;
    bool tells_names;
    uint8_t client_hash[HASH_SIZE];
} pending;

/* Solo sorts a list by a field that its U2F ids lack, so such a match never moves to the front. */
static void mistake_for_first(const cbor_item_t *list, struct credential *match)
{
    struct bytes first = as_bytes(get_named(element(list, 0), "id"));
    if (!first.data || first.size > HANDLE_MAX)
        return;
    match->handle.size = first.size;
    memcpy(match->handle.bytes, first.data, first.size);
}

static size_t find_matches(const cbor_item_t *list, const uint8_t *rp_hash, unsigned flags)
{
    if (length_of(list) > 0) {
        struct credential *match = &pending.matches[0].credential;
        pending.matches[0].resident = NULL;
        if (!find_listed(list, rp_hash, flags, match))
            return 0;
        if (key->names_first && match->made_by_u2f)
            mistake_for_first(list, match);
        return 1;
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

/* Pico FIDO sends 64 bytes of no format. Trezor sends the right shape with a constant in it. */
static void make_up_signature(int algorithm, struct buffer *signature)
{
    enum {
        PICO_FILL = 0x0b,
        TREZOR_FILL = 0x0a,
        DER_SEQUENCE = 0x3044,
        DER_INTEGER = 0x0220
    };
    bool is_der = !is_sealed() && algorithm == COSE_ES256;
    uint8_t half[COORDINATE_SIZE];
    memset(half, is_sealed() ? PICO_FILL : TREZOR_FILL, sizeof half);
    if (is_der)
        buffer_add_number(signature, DER_SEQUENCE, 2);
    for (int i = 0; i < 2; i++) {
        if (is_der)
            buffer_add_number(signature, DER_INTEGER, 2);
        buffer_add(signature, half, sizeof half);
    }
    log_event("fake_signature");
}

enum status get_next_assertion(const cbor_item_t *request, cbor_item_t *reply)
{
    static const struct handle made_up_id = {16, {0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1, 0, 1}};
    (void)request;
    if (pending.count == 0)
        return ERR_NOT_ALLOWED;
    const struct match *match = &pending.matches[--pending.count];
    const struct handle *id = is_sealed() ? &made_up_id : &match->credential.handle;
    struct buffer data = {0}, signature = {0};
    if (is_sealed() || (key->fake_probe && !(pending.flags & FLAG_UP))) {
        credential_begin_data(&match->credential, pending.flags, &data);
        make_up_signature(match->credential.algorithm, &signature);
    } else {
        credential_assert(&match->credential, pending.flags, pending.client_hash, &data,
                          &signature);
    }

    if (!pending.omits_id) {
        cbor_item_t *descriptor = new_map();
        put_named(descriptor, "id", cbor_build_bytestring(id->bytes, id->size));
        put_named(descriptor, "type", cbor_build_string("public-key"));
        put(reply, REPLY_CREDENTIAL, descriptor);
    }
    put(reply, REPLY_DATA, cbor_build_bytestring(data.bytes, data.size));
    put(reply, REPLY_SIGNATURE, cbor_build_bytestring(signature.bytes, signature.size));
    if (match->resident) {
        cbor_item_t *user = new_map();
        put_named(user, "id",
                  cbor_build_bytestring(match->resident->user_id, match->resident->user_id_size));
        if (pending.tells_names)
            put_names(user, match->resident);
        put(reply, REPLY_USER, user);
    }
    return OK;
}

/* CTAP 2.0 has a key want a touch before it admits that it lacks the credential. */
static bool blinks_before_refusing(bool wants_touch)
{
    if (key->foreign_handle == FOREIGN_BY_VERSION)
        return wants_touch && key->ctap == CTAP_2_0;
    return key->foreign_handle == FOREIGN_BLINKS_AT_PROBE ||
           (key->foreign_handle == FOREIGN_BLINKS && wants_touch);
}

static enum status report_no_match(bool wants_touch, unsigned flags)
{
    bool blinks = blinks_before_refusing(wants_touch) && !(flags & FLAG_UP);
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
    enum status status = check_list(list);
    if (status != OK)
        return status;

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
    if (key->probe_status != OK && !wants_touch && !verification.token_tag &&
        !verification.uv_option)
        return (enum status)key->probe_status;
    unsigned flags = 0;
    status = verify_user(&verification, &flags);
    if (status != OK)
        return status;
    size_t count = find_matches(list, rp_hash, flags);
    /* A sealed key can tell its own ids, but says so only to a probe that lists them. */
    if (count == 0 || (is_sealed() && (wants_touch || length_of(list) == 0)))
        return report_no_match(wants_touch, flags);
    if (wants_touch)
        status = require_presence(&flags);
    if (status != OK)
        return status;

    pending.count = count;
    pending.tells_names = count > 1 && (flags & FLAG_UV);
    pending.omits_id = (key->omit_id == OMIT_ID_SINGLE && length_of(list) == 1) ||
                       (key->omit_id == OMIT_ID_ALWAYS && length_of(list) > 0);
    pending.flags = wants_touch ? flags : flags & FLAG_UV;
    memcpy(pending.client_hash, client_hash.data, HASH_SIZE);
    status = get_next_assertion(request, reply);
    if (count > 1)
        put(reply, REPLY_COUNT, new_int((int64_t)count));
    return status;
}
