/* authenticatorCredentialManagement, and the preview of it that CTAP 2.0 keys have. */
#include <string.h>

#include "verification.h"

enum {
    SUBCOMMAND = 1,
    PARAMETERS,
    PROTOCOL,
    TAG
};
enum {
    PARAMETER_RP_HASH = 1
};
enum {
    REPLY_STORED = 1,
    REPLY_ROOM,
    REPLY_USER = 6,
    REPLY_CREDENTIAL,
    REPLY_PUBLIC_KEY,
    REPLY_COUNT
};
enum {
    GET_METADATA = 1,
    LIST_CREDENTIALS = 4,
    NEXT_CREDENTIAL
};

/* A listing in progress. It goes from the oldest credential to the newest. */
static struct {
    uint8_t rp_hash[HASH_SIZE];
    size_t next;
} listing = {.next = RESIDENT_MAX};

size_t store_room(void)
{
    return key->store_limit > key->resident_count ? key->store_limit - key->resident_count : 0;
}

void put_names(cbor_item_t *user, const struct resident *resident)
{
    if (resident->name[0])
        put_named(user, "name", cbor_build_string(resident->name));
    if (resident->display_name[0])
        put_named(user, "displayName", cbor_build_string(resident->display_name));
}

static bool is_listed(size_t slot)
{
    return memcmp(key->residents[slot].rp_hash, listing.rp_hash, HASH_SIZE) == 0;
}

static void put_credential(const struct resident *resident, cbor_item_t *reply)
{
    struct credential credential;
    credential_open(&credential, resident->rp_hash, resident->handle.bytes, resident->handle.size);
    cbor_item_t *user = new_map(), *descriptor = new_map();
    put_named(user, "id", cbor_build_bytestring(resident->user_id, resident->user_id_size));
    put_names(user, resident);
    put_named(descriptor, "id",
              cbor_build_bytestring(resident->handle.bytes, resident->handle.size));
    put_named(descriptor, "type", cbor_build_string("public-key"));
    EVP_PKEY *pair = credential_keypair(&credential);
    put(reply, REPLY_USER, user);
    put(reply, REPLY_CREDENTIAL, descriptor);
    put(reply, REPLY_PUBLIC_KEY, new_cose_key(pair, credential.algorithm));
    EVP_PKEY_free(pair);
}

static enum status list_next(cbor_item_t *reply)
{
    while (listing.next < key->resident_count && !is_listed(listing.next))
        listing.next++;
    if (listing.next >= key->resident_count)
        return ERR_NOT_ALLOWED;
    put_credential(&key->residents[listing.next++], reply);
    return OK;
}

static enum status list_first(struct bytes rp_hash, cbor_item_t *reply)
{
    if (rp_hash.size != HASH_SIZE)
        return ERR_MISSING_PARAMETER;
    memcpy(listing.rp_hash, rp_hash.data, HASH_SIZE);
    listing.next = 0;
    int64_t count = 0;
    for (size_t slot = 0; slot < key->resident_count; slot++)
        count += is_listed(slot);
    if (list_next(reply) != OK)
        return ERR_NO_CREDENTIALS;
    put(reply, REPLY_COUNT, new_int(count));
    return OK;
}

static bool is_authorised(const cbor_item_t *request, int64_t subcommand)
{
    const cbor_item_t *parameters = get(request, PARAMETERS);
    struct buffer tagged = {0};
    buffer_add_number(&tagged, (uint32_t)subcommand, 1);
    if (parameters)
        tagged.size += cbor_serialize(parameters, tagged.bytes + 1, sizeof tagged.bytes - 1);
    return token_permits(MAY_MANAGE_CREDENTIALS, as_int(get(request, PROTOCOL), 0), &tagged,
                         as_bytes(get(request, TAG)));
}

enum status credential_management(const cbor_item_t *request, cbor_item_t *reply)
{
    int64_t subcommand = as_int(get(request, SUBCOMMAND), 0);
    const cbor_item_t *parameters = get(request, PARAMETERS);
    if (key->no_management)
        return ERR_INVALID_COMMAND;
    if (subcommand == NEXT_CREDENTIAL)
        return list_next(reply);
    if (!get(request, TAG))
        return ERR_PIN_REQUIRED;
    if (!is_authorised(request, subcommand))
        return ERR_PIN_AUTH_INVALID;
    switch (subcommand) {
    case GET_METADATA:
        put(reply, REPLY_STORED, new_int((int64_t)key->resident_count));
        put(reply, REPLY_ROOM, new_int((int64_t)store_room()));
        return OK;
    case LIST_CREDENTIALS:
        return list_first(as_bytes(get(parameters, PARAMETER_RP_HASH)), reply);
    default:
        return ERR_INVALID_SUBCOMMAND;
    }
}
