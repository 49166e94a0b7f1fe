/*
 * The broker opens and locks keys and gives each to a sandboxed worker of its own, so they are
 * probed side by side and a hostile one never shares a process with another's PIN.
 */
#ifndef FACEIN_PROVER_BROKER_BROKER_H
#define FACEIN_PROVER_BROKER_BROKER_H

#include "pam_facein/prover/broker/key.h"

struct broker {
    const struct fi_request *request;
    struct key keys[DEVICES_MAX];
    size_t count;
    int64_t wait_until;
    int64_t next_scan;
    bool prompted; /* the user has been asked for a PIN */
    bool asked_for_key;
    bool asked_to_unlock;
    bool finished; /* a worker has produced the result */
    struct fi_event result;
};

void broker_open(struct broker *broker, const struct fi_request *request);
/* Takes up the keys that are new to the broker. */
void broker_scan(struct broker *broker);
/* Waits a moment and moves each key on. If the caller has gone, abandons the request. */
void broker_step(struct broker *broker);
/* Whether no key is being waited for or probed. */
bool broker_settled(const struct broker *broker);
/* Steps until settled. */
void broker_settle(struct broker *broker);
/* Steps until there is a result, or no key is working. */
void broker_await_work(struct broker *broker);

size_t broker_count(const struct broker *broker, enum key_state state);
/* The first key that passes the test, or NULL. */
struct key *broker_find(struct broker *broker, bool (*test)(const struct key *key));
/* Counts the keys, leaving out those that we may not open, such as another seat's. */
size_t broker_count_permitted(const struct broker *broker);

/* While wait= lasts, takes up newly attached keys and returns true. */
bool broker_await_key(struct broker *broker);
/* Waits, as long as wait= lasts, for any key that can be opened. */
bool broker_await_any(struct broker *broker);
/* If a key seems locked, tells the user once, and gives it as long as a touch may take. */
void broker_await_unlock(struct broker *broker);
/* Tells the user of each busy or contended key, once, with FI_EVENT_BUSY or FI_EVENT_OTHER_BUSY. */
void broker_warn(struct broker *broker, enum fi_event_type warning);
/* The cue for a key that is to work with no PIN, which is also its command. */
struct fi_event broker_cue(const struct key *key, bool verify);

/* Lets go of every key but this one, which may be NULL. */
void broker_release_others(struct broker *broker, const struct key *kept);
/* Stops the keys and exits. */
_Noreturn void broker_abandon(struct broker *broker);
/*
 * Lets go of every key and returns the result, or else the most telling failure. If only the key
 * that answered is held, the result is sent ahead for the caller to check, and the prover exits.
 */
struct fi_event broker_close(struct broker *broker);

#endif
