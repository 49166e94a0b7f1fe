/* The CTAP2 authenticator. */
#ifndef SOFTKEY_CTAP2_H
#define SOFTKEY_CTAP2_H

#include "credential.h"
#include "items.h"

enum status {
    OK = 0x00,
    ERR_INVALID_COMMAND = 0x01,
    ERR_INVALID_PARAMETER = 0x02,
    ERR_INVALID_LENGTH = 0x03,
    ERR_INVALID_CBOR = 0x12,
    ERR_MISSING_PARAMETER = 0x14,
    ERR_LIMIT_EXCEEDED = 0x15,
    ERR_CREDENTIAL_EXCLUDED = 0x19,
    ERR_UNSUPPORTED_ALGORITHM = 0x26,
    ERR_OPERATION_DENIED = 0x27,
    ERR_KEY_STORE_FULL = 0x28,
    ERR_UNSUPPORTED_OPTION = 0x2b,
    ERR_INVALID_OPTION = 0x2c,
    ERR_KEEPALIVE_CANCEL = 0x2d,
    ERR_NO_CREDENTIALS = 0x2e,
    ERR_USER_ACTION_TIMEOUT = 0x2f,
    ERR_NOT_ALLOWED = 0x30,
    ERR_PIN_INVALID = 0x31,
    ERR_PIN_BLOCKED = 0x32,
    ERR_PIN_AUTH_INVALID = 0x33,
    ERR_PIN_AUTH_BLOCKED = 0x34,
    ERR_PIN_NOT_SET = 0x35,
    ERR_PIN_REQUIRED = 0x36,
    ERR_PIN_POLICY_VIOLATION = 0x37,
    ERR_REQUEST_TOO_LARGE = 0x39,
    ERR_UV_BLOCKED = 0x3c,
    ERR_INVALID_SUBCOMMAND = 0x3e,
    ERR_UV_INVALID = 0x3f,
};

enum {
    AAGUID_SIZE = 16
};
extern const uint8_t aaguid[AAGUID_SIZE];

void ctap2_handle(const struct buffer *request, struct buffer *reply);
/* The earliest FAULT_AT_* setting that spares lesser requests but strikes this one. */
unsigned ctap2_fault_stage(const struct buffer *request);

/* Commands. Each fills the map `reply`, which is sent only with OK. */
enum status get_info(const cbor_item_t *request, cbor_item_t *reply);
enum status make_credential(const cbor_item_t *request, cbor_item_t *reply);
enum status get_assertion(const cbor_item_t *request, cbor_item_t *reply);
enum status get_next_assertion(const cbor_item_t *request, cbor_item_t *reply);
enum status client_pin(const cbor_item_t *request, cbor_item_t *reply);
enum status credential_management(const cbor_item_t *request, cbor_item_t *reply);

/* How many more discoverable credentials fit. */
size_t store_room(void);
void put_names(cbor_item_t *user, const struct resident *resident);

/* OK, or why the key takes no PIN now. */
enum status pin_lockout(void);
/* Whether the switch sealed_until_pin keeps the key from its private keys now. */
bool is_sealed(void);

/* Whether an allow or exclude list keeps to the key's limits. */
enum status check_list(const cbor_item_t *list);
/* Finds the first credential of an allow or exclude list that `flags` lets this key reveal. */
bool find_listed(const cbor_item_t *list, const uint8_t rp_hash[HASH_SIZE], unsigned flags,
                 struct credential *out);

#endif
