/* Describing each attached key, without making any blink. */
#include "pam_facein/prover/broker/broker.h"
#include "pam_facein/prover/operations.h"

static void report(const struct key *key)
{
    struct fi_event event = fi_event_of(FI_EVENT_KEY);

    if (key->state == KEY_READY)
        event = fi_event_key(key->answer, key->abilities, key->tries);
    else
        event.reason = (uint8_t)key->reason;
    fi_append(event.text, sizeof event.text, "%s (%s)", key->device.name, key->device.path);
    fi_event_send(FI_CHANNEL_FD, &event);
}

struct fi_event operation_inspect(const struct fi_request *request)
{
    struct broker broker;

    broker_open(&broker, request);
    if (!broker_await_any(&broker))
        return broker_close(&broker);
    broker_settle(&broker);
    for (size_t i = 0; i < broker.count; i++)
        report(&broker.keys[i]);
    broker.finished = true;
    broker.result = fi_event_of(FI_EVENT_DONE);
    return broker_close(&broker);
}
