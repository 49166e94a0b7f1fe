/* The command's dealings with a key, through the same prover and verifier as the module's. */
#ifndef FACEIN_CLI_KEYS_KEY_SESSION_H
#define FACEIN_CLI_KEYS_KEY_SESSION_H

#include "common/channel/prover_call.h"
#include "common/settings/settings.h"

#define KEYS_SHOWN_MAX 16
#define KEY_PIN_OFFER "This key has no PIN, so anyone who holds it can use it. Set one now?"

/* One challenge, answered and verified. Nothing is stored. */
struct key_round {
    const char *user;
    const char *service;
    const struct fi_credentials *credentials;
    const struct fi_settings *settings; /* for verify, timeout, wait and host_keys */
    enum fi_purpose purpose;
    enum fi_route route;

    /* key_prove sets these on success. */
    const struct fi_credential *used;
    uint8_t flags;
};

struct attached_key {
    char name[128]; /* the device's own words: escape them */
    uint8_t abilities;
    uint8_t tries;
    enum fi_verdict verdict;
    const struct fi_credential *credential; /* one that it holds or claims, or NULL */
    enum fi_reason trouble;                 /* why it cannot tell */
};

struct attached_keys {
    struct attached_key items[KEYS_SHOWN_MAX];
    size_t count;
};

/* The round's route must be local or agent. */
FI_CHECKED bool key_prove(struct key_round *round, struct fi_fault *fault);
/*
 * Whether an attached key signs under this credential's public key. It takes a PIN and a touch only
 * if no key does so unasked. FI_NO_KEY and FI_FOREIGN_KEY mean that none claims the credential.
 */
FI_CHECKED bool key_confirm(const char *user, struct fi_credential credential,
                            struct fi_fault *fault);
/* Whether a worker's text is a proof's line and no more, and so fit to print or send on. */
FI_CHECKED bool key_proof_sound(const struct fi_event *proof, struct fi_fault *fault);
/* Answers another machine's challenge. */
FI_CHECKED bool key_answer(const struct fi_request *request, struct fi_event *proof,
                           struct fi_fault *fault);

/* pin.c: sets or changes the PIN of the only attached key. Wipe chosen afterwards. */
FI_CHECKED bool key_set_pin(struct fi_pin *chosen, struct fi_fault *fault);

/* Makes no key blink. Fails with FI_NO_KEY or FI_NO_PERMISSION if none turns up in time. */
FI_CHECKED bool key_inspect(struct attached_keys *keys, const struct fi_credentials *credentials,
                            uint16_t wait, struct fi_fault *fault);

#endif
