#include "u2f.h"

#include "credential.h"
#include "events.h"
#include "presence.h"

/* Offsets in an extended-length APDU, and in its body. */
enum {
    CLASS,
    INSTRUCTION,
    MODE,
    LENGTH = 5,
    BODY = 7
};
enum {
    CHALLENGE = 0,
    APPLICATION = 32,
    ID_LENGTH = 64,
    ID = 65
};
enum {
    REGISTER = 1,
    AUTHENTICATE = 2,
    VERSION = 3
};
enum {
    MODE_CHECK_ONLY = 0x07,
    MODE_SILENT = 0x08
};
enum {
    SW_OK = 0x9000,
    SW_WRONG_LENGTH = 0x6700,
    SW_TOUCH_NEEDED = 0x6985,
    SW_WRONG_DATA = 0x6a80,
    SW_UNKNOWN_INSTRUCTION = 0x6d00,
    SW_UNKNOWN_CLASS = 0x6e00,
};

static unsigned register_credential(const uint8_t *body, size_t size, struct buffer *reply)
{
    log_event("command name=u2fRegister");
    if (size != ID_LENGTH)
        return SW_WRONG_LENGTH;
    if (!presence_poll())
        return SW_TOUCH_NEEDED;
    struct credential credential;
    uint32_t id_size = key->handle_length < UINT8_MAX ? key->handle_length : UINT8_MAX;
    credential_create(&credential, body + APPLICATION, COSE_ES256, PROTECT_NONE, id_size, true);
    uint8_t point[POINT_SIZE];
    EVP_PKEY *pair = credential_keypair(&credential);
    keypair_public(pair, point);
    EVP_PKEY_free(pair);

    struct buffer message = {0};
    buffer_add_number(&message, 0x00, 1);
    buffer_add(&message, body + APPLICATION, HASH_SIZE);
    buffer_add(&message, body + CHALLENGE, HASH_SIZE);
    buffer_add(&message, credential.handle.bytes, id_size);
    buffer_add(&message, point, sizeof point);

    buffer_add_number(reply, 0x05, 1);
    buffer_add(reply, point, sizeof point);
    buffer_add_number(reply, id_size, 1);
    buffer_add(reply, credential.handle.bytes, id_size);
    attest(&message, reply, reply);
    return SW_OK;
}

static unsigned authenticate(uint8_t mode, const uint8_t *body, size_t size, struct buffer *reply)
{
    log_event("command name=%s", mode == MODE_CHECK_ONLY ? "u2fCheck" : "u2fAuthenticate");
    if (size < ID || size - ID != body[ID_LENGTH])
        return SW_WRONG_LENGTH;
    struct credential credential;
    if (!credential_open(&credential, body + APPLICATION, body + ID, size - ID) ||
        credential.algorithm != COSE_ES256 || credential.protection == PROTECT_ALWAYS)
        return SW_WRONG_DATA;
    if (is_sealed())
        return SW_WRONG_DATA;
    if (mode == MODE_CHECK_ONLY || (mode != MODE_SILENT && !presence_poll()))
        return SW_TOUCH_NEEDED;
    struct buffer data = {0}, signature = {0};
    credential_assert(&credential, mode == MODE_SILENT ? 0 : FLAG_UP, body + CHALLENGE, NULL, &data,
                      &signature);
    buffer_add(reply, data.bytes + HASH_SIZE, data.size - HASH_SIZE);
    buffer_add(reply, signature.bytes, signature.size);
    return SW_OK;
}

static unsigned dispatch(const uint8_t *apdu, size_t apdu_size, struct buffer *reply)
{
    static const char version[] = "U2F_V2";
    if (apdu_size < BODY)
        return SW_WRONG_LENGTH;
    size_t size = (size_t)apdu[LENGTH] << 8 | apdu[LENGTH + 1];
    if (size > apdu_size - BODY)
        return SW_WRONG_LENGTH;
    if (apdu[CLASS] != 0)
        return SW_UNKNOWN_CLASS;
    switch (apdu[INSTRUCTION]) {
    case REGISTER:
        return register_credential(apdu + BODY, size, reply);
    case AUTHENTICATE:
        return authenticate(apdu[MODE], apdu + BODY, size, reply);
    case VERSION:
        log_event("command name=u2fVersion");
        buffer_add(reply, version, sizeof version - 1);
        return SW_OK;
    default:
        return SW_UNKNOWN_INSTRUCTION;
    }
}

void u2f_handle(const struct buffer *request, struct buffer *reply)
{
    buffer_add_number(reply, dispatch(request->bytes, request->size, reply), 2);
}

unsigned u2f_fault_stage(const struct buffer *request)
{
    if (request->size < BODY || request->bytes[INSTRUCTION] != AUTHENTICATE)
        return FAULT_AT_COMMAND;
    return request->bytes[MODE] == MODE_CHECK_ONLY ? FAULT_AT_ASSERTION : FAULT_AT_TOUCH;
}
