/* Setting or changing a PIN. Nothing says which key is meant, so it must be the only one. */
#include "pam_facein/prover/broker/pin_prompt.h"
#include "pam_facein/prover/operations.h"

static bool is_ready(const struct key *key)
{
    return key->state == KEY_READY;
}

static void set_on(struct broker *broker, struct key *key)
{
    const bool has_pin = key_has(key, FI_KEY_HAS_PIN);

    if (broker_count_permitted(broker) > 1) {
        key_release(key, FI_SEVERAL_KEYS);
    } else if (!key_has(key, FI_KEY_TAKES_PIN)) {
        key_release(key, FI_CANNOT_VERIFY);
    } else if (has_pin && key->tries == 0) {
        key_release(key, FI_PIN_BLOCKED);
    } else {
        key_set_aside(key);
        work_with_pin(broker, key, has_pin ? FI_EVENT_NEED_PIN : FI_EVENT_OFFER_PIN);
    }
}

struct fi_event operation_set_pin(const struct fi_request *request)
{
    struct broker broker;

    broker_open(&broker, request);
    broker_settle(&broker);
    struct key *const key = broker_find(&broker, is_ready);
    if (key != NULL)
        set_on(&broker, key);
    return broker_close(&broker);
}
