/* authenticatorMakeCredential. */
#include <string.h>

#include "verification.h"

enum {
    CLIENT_HASH = 1,
    RP,
    USER,
    ALGORITHMS,
    EXCLUDE_LIST,
    EXTENSIONS,
    OPTIONS,
    TAG,
    PROTOCOL
};
enum {
    REPLY_FORMAT = 1,
    REPLY_DATA,
    REPLY_STATEMENT
};

static int choose_algorithm(const cbor_item_t *wanted)
{
    for (size_t i = 0; i < length_of(wanted); i++) {
        int64_t algorithm = as_int(get_named(element(wanted, i), "alg"), 0);
        if (algorithm == COSE_ES256 || (algorithm == COSE_EDDSA && !key->es256_only))
            return (int)algorithm;
    }
    return 0;
}

static bool needs_verification(bool resident)
{
    if (key->no_client_pin && key->screen)
        return key->always_uv;
    bool is_protected = key->has_pin || key->fingerprint != FINGERPRINT_NONE;
    return key->always_uv ||
           (is_protected && (resident || key->ctap == CTAP_2_0 || key->create_needs_pin));
}

static void copy_name(char name[USER_NAME_MAX + 1], const cbor_item_t *given)
{
    struct bytes text = as_text(given);
    if (text.data)
        memcpy(name, text.data, text.size < USER_NAME_MAX ? text.size : USER_NAME_MAX);
}

/* Replaces the same user's credential for the same relying party. */
static bool store_resident(const struct credential *credential, struct bytes user_id,
                           const cbor_item_t *user)
{
    size_t slot = 0;
    for (; slot < key->resident_count; slot++) {
        const struct resident *old = &key->residents[slot];
        if (memcmp(old->rp_hash, credential->rp_hash, HASH_SIZE) == 0 &&
            old->user_id_size == user_id.size &&
            memcmp(old->user_id, user_id.data, user_id.size) == 0)
            break;
    }
    if (slot == key->resident_count && store_room() == 0)
        return false;
    if (slot == key->resident_count)
        key->resident_count++;
    struct resident *resident = &key->residents[slot];
    *resident = (struct resident){.handle = credential->handle, .user_id_size = user_id.size};
    memcpy(resident->rp_hash, credential->rp_hash, HASH_SIZE);
    memcpy(resident->user_id, user_id.data, user_id.size);
    copy_name(resident->name, get_named(user, "name"));
    copy_name(resident->display_name, get_named(user, "displayName"));
    return true;
}

static void describe(const struct credential *credential, unsigned flags, struct buffer *data)
{
    credential_begin_data(credential, flags | FLAG_AT, data);
    buffer_add(data, aaguid, sizeof aaguid);
    buffer_add_number(data, (uint32_t)credential->handle.size, 2);
    buffer_add(data, credential->handle.bytes, credential->handle.size);
    EVP_PKEY *pair = credential_keypair(credential);
    encode(new_cose_key(pair, credential->algorithm), data);
    EVP_PKEY_free(pair);
    if (flags & FLAG_ED) {
        cbor_item_t *extensions = new_map();
        put_named(extensions, "credProtect", new_int(credential->protection));
        encode(extensions, data);
    }
}

/* With a certificate, because pamu2fcfg before 1.1.1 refuses self-attestation. */
static void put_attestation(const struct credential *credential, unsigned flags,
                            const uint8_t *client_hash, cbor_item_t *reply)
{
    struct buffer message = {0}, certificate = {0}, signature = {0};
    describe(credential, flags, &message);
    put(reply, REPLY_FORMAT, cbor_build_string("packed"));
    put(reply, REPLY_DATA, cbor_build_bytestring(message.bytes, message.size));
    buffer_add(&message, client_hash, HASH_SIZE);
    attest(&message, &certificate, &signature);

    cbor_item_t *chain = new_array(), *statement = new_map();
    push(chain, cbor_build_bytestring(certificate.bytes, certificate.size));
    put_named(statement, "alg", new_int(COSE_ES256));
    put_named(statement, "sig", cbor_build_bytestring(signature.bytes, signature.size));
    put_named(statement, "x5c", chain);
    put(reply, REPLY_STATEMENT, statement);
}

enum status make_credential(const cbor_item_t *request, cbor_item_t *reply)
{
    struct bytes client_hash = as_bytes(get(request, CLIENT_HASH));
    struct bytes rp_id = as_text(get_named(get(request, RP), "id"));
    struct bytes user_id = as_bytes(get_named(get(request, USER), "id"));
    bool resident = as_bool(get_named(get(request, OPTIONS), "rk"), false);
    int64_t asked_protection = as_int(get_named(get(request, EXTENSIONS), "credProtect"), 0);
    int algorithm = choose_algorithm(get(request, ALGORITHMS));
    if (client_hash.size != HASH_SIZE || !rp_id.data || !user_id.data)
        return ERR_MISSING_PARAMETER;
    if (user_id.size > USER_ID_MAX || asked_protection < 0 || asked_protection > PROTECT_ALWAYS)
        return ERR_INVALID_PARAMETER;
    if (!algorithm)
        return ERR_UNSUPPORTED_ALGORITHM;
    if (resident && key->no_store)
        return ERR_UNSUPPORTED_OPTION;
    enum status status = check_list(get(request, EXCLUDE_LIST));
    if (status != OK)
        return status;

    uint8_t rp_hash[HASH_SIZE];
    sha256(rp_id.data, rp_id.size, rp_hash);
    struct verification verification = {
        .permission = MAY_MAKE_CREDENTIAL,
        .rp_hash = rp_hash,
        .client_hash = client_hash.data,
        .token_tag = get(request, TAG),
        .protocol = get(request, PROTOCOL),
        .uv_option = as_bool(get_named(get(request, OPTIONS), "uv"), false),
        .required = needs_verification(resident),
    };
    unsigned flags = asked_protection ? FLAG_ED : 0;
    status = verify_user(&verification, &flags);
    if (status == OK)
        status = require_presence(&flags);
    if (status != OK)
        return status;

    struct credential credential;
    if (find_listed(get(request, EXCLUDE_LIST), rp_hash, flags, &credential))
        return ERR_CREDENTIAL_EXCLUDED;
    unsigned protection = key->cred_protect;
    if (asked_protection > protection)
        protection = (unsigned)asked_protection;
    credential_create(&credential, rp_hash, algorithm, protection, key->handle_length, false);
    if (resident && !store_resident(&credential, user_id, get(request, USER)))
        return ERR_KEY_STORE_FULL;
    put_attestation(&credential, flags, client_hash.data, reply);
    return OK;
}
