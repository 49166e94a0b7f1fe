/* Which attached key gets a new credential: the only one that holds none of the user's. */
#include "pam_facein/prover/broker.h"
#include "pam_facein/prover/operations.h"

static struct key *only_new_key(struct broker *broker)
{
    struct key *found = NULL;

    broker_settle(broker);
    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];
        if (key->state == KEY_READY && key->credential != FI_UNKNOWN)
            broker_release(key, FI_ALREADY_ENROLLED);
        else if (key->state == KEY_READY)
            found = key;
    }
    if (found != NULL && broker_count(broker, KEY_READY) > 1) {
        broker_release(found, FI_SEVERAL_KEYS);
        return NULL;
    }
    return found;
}

static void create_on(struct broker *broker, struct key *key)
{
    const bool has_fingerprint = (key->abilities & FI_KEY_HAS_FINGERPRINT) != 0;

    broker_warn(broker, FI_EVENT_OTHER_BUSY);
    if ((key->abilities & FI_KEY_HAS_PIN) != 0) {
        if (key->tries == 0)
            broker_release(key, FI_PIN_BLOCKED);
        else
            broker_work_with_pin(broker, key, FI_EVENT_NEED_PIN);
    } else if ((key->abilities & FI_KEY_TAKES_PIN) != 0 && !has_fingerprint) {
        broker_work_with_pin(broker, key, FI_EVENT_OFFER_PIN);
    } else {
        const struct fi_event cue =
            fi_event_of(has_fingerprint ? FI_EVENT_FINGERPRINT : FI_EVENT_TOUCH);
        fi_event_send(FI_CHANNEL_FD, &cue);
        broker_command(broker, key, &cue);
        while (key->state == KEY_WORKING && !broker->finished)
            broker_step(broker);
    }
}

struct fi_event operation_create(const struct fi_request *request)
{
    struct broker broker;

    if (request->suite == NULL)
        return fi_event_error(FI_SUITE_UNSUPPORTED);
    broker_open(&broker, request);
    struct key *const key = broker_await_any(&broker) ? only_new_key(&broker) : NULL;
    if (key != NULL)
        create_on(&broker, key);
    return broker_close(&broker);
}
