/*
 * Which attached key gets a new credential: the only one that holds none of the user's. A key that
 * cannot tell is taken if there is no other, and its worker asks it again with the holder's help.
 * The same key is the one whose stored credentials are recalled.
 */
#include "pam_facein/prover/broker/pin_prompt.h"
#include "pam_facein/prover/operations.h"

static bool is_ready(const struct key *key)
{
    return key->state == KEY_READY;
}

static bool is_surely_new(const struct key *key)
{
    return is_ready(key) && key->answer.verdict == FI_NOT_MINE;
}

static void sift(struct broker *broker)
{
    const bool has_new = broker_find(broker, is_surely_new) != NULL;
    const bool alone = broker_count_permitted(broker) == 1;

    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];

        if (!is_ready(key) || is_surely_new(key))
            continue;
        if (fi_answer_claims(key->answer)) {
            key_release(key, FI_ALREADY_ENROLLED);
            continue;
        }
        key->answer.credential = FI_UNKNOWN;
        /* Beside another key, the proof that follows would not be allowed the PIN. */
        if (has_new || (key->answer.because == FI_UNSURE_UNTIL_PIN && !alone))
            key_release(key, key->answer.because);
    }
}

static struct key *only_new_key(struct broker *broker)
{
    while (!broker_settled(broker)) {
        broker_step(broker);
        broker_await_unlock(broker);
    }
    sift(broker);
    struct key *const found = broker_find(broker, is_ready);
    if (broker_count(broker, KEY_READY) <= 1)
        return found;
    key_release(found, FI_SEVERAL_KEYS);
    return NULL;
}

static void create_on(struct broker *broker, struct key *key)
{
    const bool has_pin = key_has(key, FI_KEY_HAS_PIN);
    const bool offers_pin = fi_traits(broker->request->operation)->may_set_pin &&
                            key_has(key, FI_KEY_TAKES_PIN) && !key_has(key, FI_KEY_HAS_FINGERPRINT);

    if (has_pin && key->tries == 0) {
        key_release(key, FI_PIN_BLOCKED);
    } else if (has_pin || offers_pin) {
        key_set_aside(key);
        work_with_pin(broker, key, has_pin ? FI_EVENT_NEED_PIN : FI_EVENT_OFFER_PIN);
    } else {
        const struct fi_event cue = broker_cue(key, true);
        broker_warn(broker, FI_EVENT_OTHER_BUSY);
        fi_event_send(FI_CHANNEL_FD, &cue);
        key_command(key, &cue);
        broker_await_work(broker);
    }
}

struct fi_event operation_create(const struct fi_request *request)
{
    struct broker broker;

    if (request->suite == NULL && fi_traits(request->operation)->result == FI_EVENT_CREDENTIAL)
        return fi_event_error(FI_SUITE_UNSUPPORTED);
    broker_open(&broker, request);
    struct key *const key = broker_await_any(&broker) ? only_new_key(&broker) : NULL;
    if (key != NULL)
        create_on(&broker, key);
    return broker_close(&broker);
}
