/* Command dispatch, and the commands that involve no credential. */
#include "ctap2.h"

#include "events.h"
#include "presence.h"
#include "verification.h"

enum {
    MAKE_CREDENTIAL = 0x01,
    GET_ASSERTION = 0x02,
    ASSERTION_OPTIONS = 5
};

const uint8_t aaguid[AAGUID_SIZE] = {'f', 'a', 'c', 'e', 'i', 'n', ' ', 's',
                                     'o', 'f', 't', 'k', 'e', 'y', ' ', '1'};

static cbor_item_t *new_versions(void)
{
    cbor_item_t *versions = new_array();
    if (!key->always_uv)
        push(versions, cbor_build_string("U2F_V2"));
    push(versions, cbor_build_string("FIDO_2_0"));
    if (key->ctap == CTAP_2_1)
        push(versions, cbor_build_string("FIDO_2_1"));
    return versions;
}

static cbor_item_t *new_options(void)
{
    bool has_sensor = key->fingerprint != FINGERPRINT_NONE;
    cbor_item_t *options = new_map();
    put_named(options, "rk", cbor_build_bool(!key->no_store));
    put_named(options, "up", cbor_build_bool(true));
    if (verifies_by_itself())
        put_named(options, "uv", cbor_build_bool(true));
    put_named(options, "plat", cbor_build_bool(false));
    if (key->always_uv)
        put_named(options, "alwaysUv", cbor_build_bool(true));
    if (!key->no_management && key->ctap == CTAP_2_1)
        put_named(options, "credMgmt", cbor_build_bool(true));
    if (has_sensor && key->ctap == CTAP_2_1)
        put_named(options, "bioEnroll", cbor_build_bool(true));
    if (!key->no_client_pin)
        put_named(options, "clientPin", cbor_build_bool(key->has_pin));
    if (key->ctap == CTAP_2_1) {
        put_named(options, "pinUvAuthToken", cbor_build_bool(true));
        put_named(options, "makeCredUvNotRqd",
                  cbor_build_bool(!key->always_uv && !key->create_needs_pin));
        return options;
    }
    if (!key->no_management)
        put_named(options, "credentialMgmtPreview", cbor_build_bool(true));
    if (has_sensor)
        put_named(options, "userVerificationMgmtPreview", cbor_build_bool(true));
    return options;
}

static cbor_item_t *new_pin_protocols(void)
{
    cbor_item_t *protocols = new_array();
    if (key->pin_protocol != PIN_PROTOCOL_1)
        push(protocols, new_int(2));
    if (key->pin_protocol != PIN_PROTOCOL_2)
        push(protocols, new_int(1));
    return protocols;
}

static cbor_item_t *new_algorithm(int algorithm)
{
    cbor_item_t *entry = new_map();
    put_named(entry, "alg", new_int(algorithm));
    put_named(entry, "type", cbor_build_string("public-key"));
    return entry;
}

enum status get_info(const cbor_item_t *request, cbor_item_t *reply)
{
    enum {
        VERSIONS = 1,
        EXTENSIONS,
        AAGUID,
        OPTIONS,
        MESSAGE_SIZE,
        PROTOCOLS,
        LIST_SIZE,
        ID_SIZE
    };
    enum {
        ALGORITHMS = 10,
        MIN_PIN_LENGTH = 13,
        ROOM = 20,
        USUAL_ID_SIZE = 128
    };
    (void)request;
    cbor_item_t *extensions = new_array();
    push(extensions, cbor_build_string("credProtect"));
    put(reply, VERSIONS, new_versions());
    put(reply, EXTENSIONS, extensions);
    put(reply, AAGUID, cbor_build_bytestring(aaguid, sizeof aaguid));
    put(reply, OPTIONS, new_options());
    put(reply, MESSAGE_SIZE, new_int(key->message_limit));
    put(reply, PROTOCOLS, new_pin_protocols());
    if (key->list_limit && !key->hides_limits) {
        uint32_t id_size = key->handle_length > USUAL_ID_SIZE ? key->handle_length : USUAL_ID_SIZE;
        put(reply, LIST_SIZE, new_int(key->list_limit));
        put(reply, ID_SIZE, new_int(key->id_limit ? key->id_limit : id_size));
    }
    if (key->ctap == CTAP_2_1) {
        cbor_item_t *algorithms = new_array();
        push(algorithms, new_algorithm(COSE_ES256));
        if (!key->es256_only)
            push(algorithms, new_algorithm(COSE_EDDSA));
        put(reply, ALGORITHMS, algorithms);
    }
    if (key->ctap == CTAP_2_1 || key->min_pin_length > PIN_MIN)
        put(reply, MIN_PIN_LENGTH, new_int(key->min_pin_length));
    if (key->states_room)
        put(reply, ROOM, new_int((int64_t)store_room()));
    return OK;
}

static enum status selection(const cbor_item_t *request, cbor_item_t *reply)
{
    (void)request;
    (void)reply;
    return key->ctap == CTAP_2_1 ? presence_await() : ERR_INVALID_COMMAND;
}

enum status check_list(const cbor_item_t *list)
{
    if (key->list_limit && length_of(list) > key->list_limit)
        return ERR_LIMIT_EXCEEDED;
    for (size_t i = 0; key->id_limit && i < length_of(list); i++) {
        if (as_bytes(get_named(element(list, i), "id")).size > key->id_limit)
            return ERR_INVALID_LENGTH;
    }
    return OK;
}

bool find_listed(const cbor_item_t *list, const uint8_t rp_hash[HASH_SIZE], unsigned flags,
                 struct credential *out)
{
    for (size_t i = 0; i < length_of(list); i++) {
        struct bytes id = as_bytes(get_named(element(list, i), "id"));
        if (credential_open(out, rp_hash, id.data, id.size) &&
            (out->protection < PROTECT_ALWAYS || flags & FLAG_UV))
            return true;
    }
    return false;
}

static const struct command {
    uint8_t code;
    const char *name;
    enum status (*run)(const cbor_item_t *request, cbor_item_t *reply);
} commands[] = {
    {MAKE_CREDENTIAL, "makeCredential", make_credential},
    {GET_ASSERTION, "getAssertion", get_assertion},
    {0x04, "getInfo", get_info},
    {0x06, "clientPIN", client_pin},
    {0x08, "getNextAssertion", get_next_assertion},
    {0x0a, "credentialManagement", credential_management},
    {0x0b, "selection", selection},
    {0x41, "credentialManagement", credential_management},
    {0, "unknown", NULL},
};

static cbor_item_t *load_parameters(const struct buffer *request)
{
    struct cbor_load_result result;
    return request->size > 1 ? cbor_load(request->bytes + 1, request->size - 1, &result)
                             : new_map();
}

unsigned ctap2_fault_stage(const struct buffer *request)
{
    if (request->size == 0 || request->bytes[0] != GET_ASSERTION)
        return FAULT_AT_COMMAND;
    cbor_item_t *parameters = load_parameters(request);
    bool wants_touch = as_bool(get_named(get(parameters, ASSERTION_OPTIONS), "up"), true);
    if (parameters)
        cbor_decref(&parameters);
    return wants_touch ? FAULT_AT_TOUCH : FAULT_AT_ASSERTION;
}

/* What may stop a command before the key looks at its parameters. */
static enum status admit(const struct command *command, size_t size)
{
    if (!command->run)
        return ERR_INVALID_COMMAND;
    if (size > key->message_limit)
        return ERR_REQUEST_TOO_LARGE;
    if (command->code != MAKE_CREDENTIAL && command->code != GET_ASSERTION)
        return OK;
    if (key->lockout_refuses_all && pin_lockout() != OK)
        return pin_lockout();
    return key->locked ? presence_await_unlocking() : OK;
}

void ctap2_handle(const struct buffer *request, struct buffer *reply)
{
    const struct command *command = commands;
    while (command->run && (request->size == 0 || command->code != request->bytes[0]))
        command++;
    log_event("command name=%s", command->name);

    cbor_item_t *parameters = load_parameters(request);
    cbor_item_t *result = new_map();
    enum status status = admit(command, request->size);
    if (status == OK)
        status = parameters ? command->run(parameters, result) : ERR_INVALID_CBOR;
    if (status != OK)
        log_event("error name=%s status=0x%02x", command->name, status);

    buffer_add_number(reply, status, 1);
    if (status == OK && cbor_map_size(result) > 0)
        encode(result, reply);
    else
        cbor_decref(&result);
    if (parameters)
        cbor_decref(&parameters);
}
