/* What a key remembers without power, and the switches that shape its behaviour. */
#ifndef SOFTKEY_STATE_H
#define SOFTKEY_STATE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HASH_SIZE = 32,
    PIN_HASH_SIZE = 16,
    HANDLE_MIN = 16,
    HANDLE_MAX = 1023,
    USER_ID_MAX = 64,
    USER_NAME_MAX = 64,
    RESIDENT_MAX = 25,
    PIN_MIN = 4,
    PIN_MAX = 63,
    PIN_TRIES = 8,
    FINGERPRINT_TRIES = 3,
};

/* Each list is in the order of its words in switches.c. */
enum {
    TOUCH_AUTO,
    TOUCH_MANUAL,
    TOUCH_NEVER,
    TOUCH_REJECT
};
enum {
    FOREIGN_BY_VERSION,
    FOREIGN_AT_ONCE,
    FOREIGN_BLINKS,
    FOREIGN_BLINKS_AT_PROBE
};
enum {
    OMIT_ID_NEVER,
    OMIT_ID_SINGLE,
    OMIT_ID_ALWAYS
};
enum {
    FINGERPRINT_NONE,
    FINGERPRINT_GOOD,
    FINGERPRINT_BAD
};
enum {
    CTAP_2_1,
    CTAP_2_0
};
enum {
    PIN_PROTOCOL_BOTH,
    PIN_PROTOCOL_1,
    PIN_PROTOCOL_2
};
enum {
    FAULT_NEVER,
    FAULT_AT_INIT,
    FAULT_AT_COMMAND,
    FAULT_AT_ASSERTION,
    FAULT_AT_TOUCH
};

struct handle {
    size_t size;
    uint8_t bytes[HANDLE_MAX];
};

struct resident {
    uint8_t rp_hash[HASH_SIZE];
    struct handle handle;
    size_t user_id_size;
    uint8_t user_id[USER_ID_MAX];
    char name[USER_NAME_MAX + 1], display_name[USER_NAME_MAX + 1];
};

struct state {
    uint8_t secret[HASH_SIZE];
    bool has_pin;
    uint8_t pin_hash[PIN_HASH_SIZE];
    size_t resident_count;
    struct resident residents[RESIDENT_MAX];
    _Atomic uint32_t touches, rejections;

    /* Switches; switches.c describes them. Another process may change one at any time. */
    _Atomic uint32_t counter, pin_retries, uv_retries;
    _Atomic uint32_t touch, touch_delay, touch_timeout, fingerprint;
    _Atomic uint32_t ctap, u2f_only, es256_only, pin_protocol, always_uv, cred_protect;
    _Atomic uint32_t list_limit, handle_length, init_while_busy, crowded, modelled;
    _Atomic uint32_t hang, garbage, wrong_key, claim_all, omit_up, omit_uv, set_at, set_ed;
    _Atomic uint32_t zero_counter, high_s;
    _Atomic uint32_t no_store, store_limit, states_room, no_management;
    _Atomic uint32_t sealed_until_pin, fake_probe, screen, no_client_pin, locked, names_first;
    _Atomic uint32_t lockout_refuses_all, loses_channel, one_channel, create_needs_pin;
    _Atomic uint32_t probe_status, unverified_status, timeout_status, foreign_handle, omit_id;
    _Atomic uint32_t min_pin_length, pin_complexity, message_limit, id_limit, hides_limits;
};

/* A shared mapping of the state file: every store persists and is seen by a running key. */
extern struct state *key;

/* Maps the file "state" in the working directory, making a new key if there is none. */
void state_open(void);
void state_set_pin(const uint8_t *pin, size_t size);

void switches_reset(void);
bool switches_assign(const char *assignment);
void switches_print_values(void);
void switches_print_help(void);

#endif
