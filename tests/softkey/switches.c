/* The NAME=VALUE switches of "softkey DIR set". */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "ctap2.h"
#include "state.h"

struct key_switch {
    const char *name;
    size_t offset;
    const char *const *words; /* NULL for a number; the first word is the default */
    uint32_t initial, min, max;
    const char *help;
};

static const char *const flag[] = {"no", "yes", NULL};
static const char *const touches[] = {"auto", "manual", "never", "reject", NULL};
static const char *const refusals[] = {"by_version", "at_once", "blinks", "blinks_at_probe", NULL};
static const char *const omissions[] = {"no", "single", "always", NULL};
static const char *const fingerprints[] = {"none", "good", "bad", NULL};
static const char *const versions[] = {"2.1", "2.0", NULL};
static const char *const protocols[] = {"both", "1", "2", NULL};
static const char *const stages[] = {"no", "init", "command", "assertion", "touch", NULL};

#define WORD(name, words, help)                                                                    \
    {                                                                                              \
#name, offsetof(struct state, name), words, 0, 0, 0, help                                  \
    }
#define NUMBER(name, initial, min, max, help)                                                      \
    {                                                                                              \
#name, offsetof(struct state, name), NULL, initial, min, max, help                         \
    }

static const struct key_switch switches[] = {
    WORD(touch, touches, "who touches the key when it blinks, or presses Reject"),
    NUMBER(touch_delay, 0, 0, UINT32_MAX, "milliseconds before an automatic touch"),
    NUMBER(touch_timeout, 30000, 0, UINT32_MAX, "milliseconds before the key stops blinking"),
    WORD(fingerprint, fingerprints, "no sensor, or the finger that touches it"),
    NUMBER(pin_retries, PIN_TRIES, 0, PIN_TRIES, "PIN tries left"),
    NUMBER(uv_retries, FINGERPRINT_TRIES, 0, 255, "fingerprint tries left"),
    NUMBER(counter, 0, 0, UINT32_MAX, "the last signature counter used"),
    WORD(ctap, versions, "2.1 verifies by token with permissions, 2.0 by the uv option"),
    WORD(u2f_only, flag, "no CTAP2"),
    WORD(es256_only, flag, "no EdDSA"),
    WORD(pin_protocol, protocols, "PIN protocols offered"),
    WORD(always_uv, flag, "every touch needs verification, and U2F is off"),
    NUMBER(cred_protect, 1, 1, 3, "least credProtect level of new credentials"),
    WORD(no_store, flag, "make no discoverable credentials"),
    NUMBER(store_limit, RESIDENT_MAX, 0, RESIDENT_MAX, "discoverable credentials that fit"),
    WORD(states_room, flag, "say in getInfo how many more fit"),
    WORD(no_management, flag, "no credential management, nor CTAP 2.0's preview of it"),
    NUMBER(list_limit, 8, 0, 255, "longest credential list; 0 states and enforces none"),
    NUMBER(handle_length, 64, HANDLE_MIN, HANDLE_MAX, "bytes in new credential ids"),
    WORD(init_while_busy, flag, "grant new channels while waiting for a touch"),
    WORD(crowded, flag, "before each new channel, show one granted to another program"),
    WORD(modelled, flag, "take 2 ms a packet and 30 ms a command"),
    WORD(hang, stages, "from which kind of request on to stay silent"),
    WORD(garbage, stages, "from which kind of request on to reply with noise"),
    WORD(wrong_key, flag, "sign assertions with another private key"),
    WORD(claim_all, flag, "claim to hold every credential"),
    WORD(omit_up, flag, "clear the presence flag in assertions"),
    WORD(omit_uv, flag, "clear the verification flag in assertions"),
    WORD(set_at, flag, "set the attested-data flag in assertions"),
    WORD(set_ed, flag, "set the extension-data flag in assertions"),
    WORD(zero_counter, flag, "always report a counter of zero"),
    WORD(high_s, flag, "always give the ECDSA s above half the order"),
    WORD(sealed_until_pin, flag, "after plug-in, sign nothing and fake probes until given the PIN"),
    WORD(fake_probe, flag, "give a probe the right id and a made-up signature"),
    WORD(screen, flag, "verify the user by a confirmation on its own screen, with no sensor"),
    WORD(no_client_pin, flag, "take no PIN from the host"),
    WORD(locked, flag, "hold requests for credentials, with keepalives, until this is unset"),
    WORD(names_first, flag, "answer for a U2F-made credential with the list's first entry"),
    WORD(lockout_refuses_all, flag, "while the PIN is blocked, refuse all use of credentials"),
    WORD(loses_channel, flag, "after an INIT during a wait, send keepalives on channel 0"),
    WORD(one_channel, flag, "give everyone channel 1, and never say that it is busy"),
    WORD(create_needs_pin, flag, "once there is a PIN, make no credential without it"),
    NUMBER(probe_status, OK, 0, UINT8_MAX, "the CTAP status for every unverified probe"),
    NUMBER(unverified_status, ERR_PIN_REQUIRED, 1, UINT8_MAX,
           "the CTAP status when verification is needed and missing"),
    NUMBER(timeout_status, ERR_USER_ACTION_TIMEOUT, 1, UINT8_MAX,
           "the CTAP status when touch_timeout passes"),
    WORD(foreign_handle, refusals, "whether it wants a touch before saying no; CTAP 2.0 does"),
    WORD(omit_id, omissions, "leave out the credential id: for a list of one, or for any list"),
    NUMBER(min_pin_length, PIN_MIN, PIN_MIN, PIN_MAX, "fewest characters in a new PIN"),
    WORD(pin_complexity, flag, "refuse a new PIN such as 111111, 123456 or 654321"),
    NUMBER(message_limit, MESSAGE_MAX, 64, MESSAGE_MAX, "bytes in the longest CTAP2 request"),
    NUMBER(id_limit, 0, 0, UINT16_MAX, "longest id that a list may hold; 0 enforces none"),
    WORD(hides_limits, flag, "enforce list_limit and id_limit without stating them"),
    {0},
};

static _Atomic uint32_t *value_of(const struct key_switch *entry)
{
    return (_Atomic uint32_t *)((char *)key + entry->offset);
}

static bool assign(const struct key_switch *entry, const char *text)
{
    if (entry->words) {
        for (uint32_t i = 0; entry->words[i]; i++) {
            if (strcmp(entry->words[i], text) == 0) {
                *value_of(entry) = i;
                return true;
            }
        }
        return false;
    }
    char *end;
    unsigned long long number = strtoull(text, &end, 0);
    if (end == text || *end || number < entry->min || number > entry->max)
        return false;
    *value_of(entry) = (uint32_t)number;
    return true;
}

static const char *value_after(const char *name, const char *assignment)
{
    size_t length = strlen(name);
    bool matches = strncmp(assignment, name, length) == 0 && assignment[length] == '=';
    return matches ? assignment + length + 1 : NULL;
}

bool switches_assign(const char *assignment)
{
    const char *text = value_after("pin", assignment);
    if (text) {
        state_set_pin((const uint8_t *)text, strlen(text));
        return true;
    }
    for (const struct key_switch *entry = switches; entry->name; entry++) {
        text = value_after(entry->name, assignment);
        if (text)
            return assign(entry, text);
    }
    return false;
}

void switches_reset(void)
{
    for (const struct key_switch *entry = switches; entry->name; entry++)
        *value_of(entry) = entry->initial;
    switches_assign("pin=123456");
}

void switches_print_values(void)
{
    printf("has_pin=%s\nstored=%zu\n", flag[key->has_pin], key->resident_count);
    for (const struct key_switch *entry = switches; entry->name; entry++) {
        uint32_t value = *value_of(entry);
        if (entry->words)
            printf("%s=%s\n", entry->name, entry->words[value]);
        else
            printf("%s=%u\n", entry->name, value);
    }
}

void switches_print_help(void)
{
    puts("  pin=123456\n      the PIN, empty for none; restores the tries");
    for (const struct key_switch *entry = switches; entry->name; entry++) {
        printf("  %s=", entry->name);
        if (!entry->words)
            printf("%u", entry->initial);
        for (size_t i = 0; entry->words && entry->words[i]; i++)
            printf("%s%s", i ? "|" : "", entry->words[i]);
        printf("\n      %s\n", entry->help);
    }
}
