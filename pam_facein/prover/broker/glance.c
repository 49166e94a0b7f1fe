/* Asking each attached key for the credentials that it stores, with no PIN and no touch. */
#include "pam_facein/prover/broker/broker.h"
#include "pam_facein/prover/operations.h"

struct fi_event operation_glance(const struct fi_request *request)
{
    const struct fi_event command = fi_event_of(FI_EVENT_TOUCH);
    struct fi_event outcome = fi_event_of(FI_EVENT_DONE);
    struct broker broker;
    bool answered = false;

    broker_open(&broker, request);
    broker_settle(&broker);
    for (size_t i = 0; i < broker.count; i++) {
        if (broker.keys[i].state != KEY_READY)
            continue;
        key_command(&broker.keys[i], &command);
        broker_await_work(&broker);
        if (!broker.finished)
            continue;
        if (broker.result.reason == FI_UNSURE_HIDDEN)
            outcome.reason = FI_UNSURE_HIDDEN;
        key_release(&broker.keys[i], FI_NO_KEY);
        broker.finished = false;
        answered = true;
    }
    broker.finished = answered;
    broker.result = outcome;
    return broker_close(&broker);
}
