/* One key's way from found to locked, probed, working and released, as the broker sees it. */
#ifndef FACEIN_PROVER_BROKER_KEY_H
#define FACEIN_PROVER_BROKER_KEY_H

#include "common/channel/event.h"
#include "pam_facein/prover/broker/devices.h"

/* The longest that a prompt may wait. */
#define PROMPT_MS (300 * 1000)

enum key_state {
    KEY_RELEASED, /* see reason */
    KEY_WAITING,  /* for its lock, or for another program's request to end */
    KEY_PROBING,
    KEY_READY,   /* answer, abilities and tries are known */
    KEY_ASIDE,   /* it needs a PIN; its worker waits, and other programs may use it meanwhile */
    KEY_WORKING, /* blinking */
};

struct key {
    const struct fi_request *request;
    struct device device;
    enum key_state state;
    enum fi_reason reason;
    struct fi_answer answer;
    uint8_t abilities;
    uint8_t tries;
    uint8_t shortest_pin;
    bool held;      /* it keeps the probe waiting, as a locked key does */
    bool commanded; /* it has been asked for a touch */
    bool warned;
    bool pin_follows; /* the user has been asked a PIN for it */

    int fd;
    struct fi_child worker;
    bool contended;
    int64_t retry_at;
    int64_t patience; /* for contention */
    int64_t deadline; /* for the worker; if aside, for trusting what it has learnt */
};

/* After this long the prover and its workers die, whatever they are doing. */
uint32_t prover_lifetime_seconds(const struct fi_request *request);

bool key_has(const struct key *key, enum fi_ability ability);
/* Whether the key was found busy, and is being tried again. */
bool key_is_contended(const struct key *key);
/* Whether the key was given up as busy. */
bool key_is_busy(const struct key *key);

/* Begins to open, lock and probe the device. */
void key_take_up(struct key *key, const struct device *device, const struct fi_request *request,
                 bool pin_follows);
/* Takes the worker's next event. True if that is the request's result. */
bool key_hear(struct key *key, struct fi_event *event);
void key_keep_time(struct key *key);

/* Has a ready key do the request's work; worker.h lists the commands. */
void key_command(struct key *key, const struct fi_event *command);
/* Gives up the lock, and keeps the worker and the descriptor. */
void key_set_aside(struct key *key);
/* Tests a key set aside by its descriptor, which dies on unplugging and never finds another key. */
bool key_is_attached(const struct key *key);
/* Makes a key that was set aside ready, if it is free and cannot have changed. */
bool key_retake(struct key *key, bool for_pin);
/* Sets a key aside, to be probed again. */
void key_distrust(struct key *key);
/* Retakes a key, or else probes it again. */
void key_resume(struct key *key);
void key_release(struct key *key, enum fi_reason reason);
/* The same, for a failure that is to name no credential. */
void key_pass_over(struct key *key, enum fi_reason reason);

#endif
