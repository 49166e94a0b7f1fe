/* Which attached key answers a challenge, and how its holder is verified. */
#include "common/clock.h"
#include "pam_facein/prover/broker.h"
#include "pam_facein/prover/operations.h"
#include "pam_facein/prover/worker.h"

/*
 * Slower keys get this long to answer, so that a busy one is warned of before any cue and the PIN
 * prompt names the same key each time.
 */
#define GATHER_MS 300

struct choice {
    struct broker broker;
    uint8_t last_cue;
    bool gathering;
    int64_t gather_until;
};

static bool wants_pin(const struct key *key)
{
    return key->state == KEY_RELEASED && key->reason == FI_PIN_NEEDED;
}

static bool any_key(const struct broker *broker, bool (*test)(const struct key *key))
{
    for (size_t i = 0; i < broker->count; i++) {
        if (test(&broker->keys[i]))
            return true;
    }
    return false;
}

static void start_blinking(struct choice *choice, struct key *key, enum fi_event_type how)
{
    struct broker *const broker = &choice->broker;
    struct fi_event cue = fi_event_of(how);

    broker_warn(broker, FI_EVENT_OTHER_BUSY);
    if (broker_count(broker, KEY_READY) == 1)
        cue.credential = key->credential;
    if (choice->last_cue != how)
        fi_event_send(FI_CHANNEL_FD, &cue);
    choice->last_cue = cue.type;
    broker_command(broker, key, &cue);
}

static void release_foreign(struct broker *broker)
{
    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];
        const bool doubtful =
            (key->abilities & FI_KEY_MAY_HIDE) != 0 && broker_count_permitted(broker) > 1;

        if (key->state == KEY_READY && (key->credential == FI_UNKNOWN || doubtful)) {
            key->credential = FI_UNKNOWN;
            broker_release(key, FI_FOREIGN_KEY);
        }
    }
}

static void dispatch(struct choice *choice, struct key *key)
{
    if (!must_verify(choice->broker.request, key->credential))
        start_blinking(choice, key, FI_EVENT_TOUCH);
    else if ((key->abilities & FI_KEY_HAS_FINGERPRINT) != 0)
        start_blinking(choice, key, FI_EVENT_FINGERPRINT);
    else
        broker_release(key, FI_PIN_NEEDED);
}

/* Changes the reason of a key whose PIN must not be asked for. */
static bool may_ask_pin(const struct fi_request *request, struct key *key)
{
    if ((key->abilities & FI_KEY_HAS_PIN) == 0)
        key->reason = FI_CANNOT_VERIFY;
    else if (key->tries == 0)
        key->reason = FI_PIN_BLOCKED;
    else if (request->pin_mode == FI_PIN_MODE_UNSEEN &&
             (key->tries <= FI_PIN_RESERVE || key->tries == FI_UNKNOWN))
        key->reason = FI_PIN_RESERVED;
    return wants_pin(key) && request->pin_mode != FI_PIN_MODE_NEVER;
}

/* Of the keys that could answer with a PIN, the one enrolled first. */
static struct key *pin_candidate(struct broker *broker)
{
    struct key *first = NULL;

    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];
        if (wants_pin(key) && may_ask_pin(broker->request, key) &&
            (first == NULL || key->credential < first->credential))
            first = key;
    }
    return first;
}

/* False while another key may be blinking for somebody else and the user has not been told. */
static bool gathered(struct choice *choice)
{
    if (!choice->gathering)
        choice->gather_until = fi_deadline_in(GATHER_MS);
    choice->gathering = true;
    return broker_settled(&choice->broker) || (fi_deadline_passed(choice->gather_until) &&
                                               !any_key(&choice->broker, key_is_contended));
}

static bool was_tried(const struct key *key)
{
    return key->commanded && key->reason != FI_KEY_UNPLUGGED;
}

/* Moves the choice on; false when there is nothing more to wait for. */
static bool advance(struct choice *choice)
{
    struct broker *const broker = &choice->broker;

    release_foreign(broker);
    if (broker_count(broker, KEY_READY) > 0 && gathered(choice)) {
        for (size_t i = 0; i < broker->count; i++) {
            if (broker->keys[i].state == KEY_READY)
                dispatch(choice, &broker->keys[i]);
        }
    }
    if (broker_count(broker, KEY_WORKING) > 0) {
        broker_warn(broker, FI_EVENT_OTHER_BUSY);
        return true;
    }
    struct key *const key = pin_candidate(broker);
    if (key != NULL) {
        if (!gathered(choice))
            return true;
        broker_warn(broker, FI_EVENT_OTHER_BUSY);
        broker_work_with_pin(broker, key, FI_EVENT_NEED_PIN);
        return false;
    }
    /* Keys plugged in later get their own time to answer. */
    if (broker_count(broker, KEY_READY) == 0)
        choice->gathering = false;
    /* A hung key must not hold back the warning about a busy one. */
    if (any_key(broker, key_is_busy))
        return broker_count(broker, KEY_READY) > 0 || any_key(broker, key_is_contended);
    return (!any_key(broker, was_tried) && broker_await_key(broker)) ||
           broker_count(broker, KEY_RELEASED) < broker->count;
}

struct fi_event operation_prove(const struct fi_request *request)
{
    struct choice choice = {0};

    broker_open(&choice.broker, request);
    while (!choice.broker.finished && advance(&choice))
        broker_step(&choice.broker);
    return broker_close(&choice.broker);
}
