/*
 * The broker opens and locks keys and gives each to a sandboxed worker of its own, so they are
 * probed side by side and a hostile one never shares a process with another's PIN.
 */
#ifndef FACEIN_PROVER_BROKER_H
#define FACEIN_PROVER_BROKER_H

#include "common/event.h"
#include "pam_facein/prover/devices.h"

enum key_state {
    KEY_RELEASED, /* see reason */
    KEY_WAITING,  /* for its lock, or for another program's request to end */
    KEY_PROBING,
    KEY_READY,   /* credential, abilities and tries are known */
    KEY_WORKING, /* blinking */
};

struct key {
    struct device device;
    enum key_state state;
    enum fi_reason reason;
    uint8_t credential;
    uint8_t abilities;
    uint8_t tries;
    bool commanded; /* it has been asked for a touch */
    bool warned;

    int fd;
    struct fi_child worker;
    bool contended;
    int64_t retry_at;
    int64_t patience; /* for contention */
    int64_t deadline; /* for the worker */
};

struct broker {
    const struct fi_request *request;
    struct key keys[DEVICES_MAX];
    size_t count;
    int64_t wait_until;
    int64_t next_scan;
    const struct key *chosen; /* the one that the user has been asked a PIN for */
    bool asked_for_key;
    bool finished; /* a worker has produced the result */
    struct fi_event result;
};

/* After this long the prover and its workers die, whatever they are doing. */
uint32_t prover_lifetime_seconds(const struct fi_request *request);

/* It was found busy, and is being tried again. */
bool key_is_contended(const struct key *key);
/* It was given up as busy. */
bool key_is_busy(const struct key *key);

void broker_open(struct broker *broker, const struct fi_request *request);
/* Waits a moment and moves each key on. If the caller has gone, stops the keys and exits. */
void broker_step(struct broker *broker);
/* No key is being waited for or probed. */
bool broker_settled(const struct broker *broker);
/* Steps until settled. */
void broker_settle(struct broker *broker);
size_t broker_count(const struct broker *broker, enum key_state state);
/* All but those that we may not open, such as another seat's. */
size_t broker_count_permitted(const struct broker *broker);
/* While wait= lasts, takes up newly attached keys and returns true. */
bool broker_await_key(struct broker *broker);
/* Waits, as long as wait= lasts, for any key that can be opened. */
bool broker_await_any(struct broker *broker);

/* Has a ready key do the request's work. The command is FI_EVENT_TOUCH, _FINGERPRINT or a PIN. */
void broker_command(struct broker *broker, struct key *key, const struct fi_event *command);
/* Lets go of every key, asks the caller for a PIN, and has this one key do the work with it. */
void broker_work_with_pin(struct broker *broker, struct key *key, enum fi_event_type question);
void broker_release(struct key *key, enum fi_reason reason);

/* Tells the user of each busy or contended key, once, with FI_EVENT_BUSY or FI_EVENT_OTHER_BUSY. */
void broker_warn(struct broker *broker, enum fi_event_type warning);
/*
 * Lets go of every key and returns the result, or else the most telling failure. If only the key
 * that answered is held, the result is sent ahead for the caller to check, and the prover exits.
 */
struct fi_event broker_close(struct broker *broker);

#endif
