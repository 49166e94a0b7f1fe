#include "common/channel/prover_call.h"

#include <sodium.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/channel/prompts.h"
#include "common/system/turn.h"

#define EVENTS_MAX 32
#define POLL_MS 50
#define SLACK_MS 2000
#define GRACE_MS 300

struct call {
    int channel;
    const struct fi_request *request;
    const struct fi_dialogue *dialogue;
    int64_t deadline;
    bool asked;
    bool unlocking;
};

const struct fi_credential *fi_event_credential(const struct fi_event *event,
                                                const struct fi_request *request)
{
    const struct fi_credentials *const list = request->credentials;
    return event->credential < list->count ? &list->items[event->credential] : NULL;
}

/* The prover keeps the real deadlines; this later one stops a prover that hangs. */
static int64_t backstop(const struct fi_request *request, uint16_t wait)
{
    return fi_deadline_in(1000 * ((int64_t)request->timeout + wait) +
                          fi_request_probe_milliseconds(request) + SLACK_MS);
}

static bool cancelled(const struct fi_dialogue *dialogue)
{
    return dialogue->cancelled != NULL && dialogue->cancelled(dialogue->context);
}

static bool await(const struct call *call, struct fi_event *event, struct fi_fault *fault)
{
    for (;;) {
        if (cancelled(call->dialogue))
            return fi_fail(fault, FI_CANCELLED);
        if (fi_deadline_passed(call->deadline))
            return fi_failf(fault, FI_LATE, "the prover did not answer in time");
        const enum fi_receipt receipt = fi_event_receive(call->channel, event, POLL_MS);
        if (receipt != FI_RECEIVED_NOTHING)
            return receipt == FI_RECEIVED || fi_fail(fault, FI_PROVER_FAULT);
    }
}

/* A PIN of impossible length is never sent, as it would cost one of the key's tries. */
static bool check_pin(const struct fi_event *event, const struct fi_pin *pin,
                      struct fi_fault *fault)
{
    const size_t length = strlen(pin->text);

    if (length == 0)
        return event->type == FI_EVENT_OFFER_PIN || fi_fail(fault, FI_SKIPPED);
    return (length >= FI_PIN_MIN && length < FI_PIN_SIZE) ||
           fi_failf(fault, FI_PIN_WRONG, "wrong PIN: a PIN has %d to %d characters", FI_PIN_MIN,
                    FI_PIN_SIZE - 1);
}

static bool add_new_pin(const struct fi_dialogue *dialogue, struct fi_event offer,
                        struct fi_event *reply, struct fi_fault *fault)
{
    struct fi_pin pin = {""};

    offer.type = FI_EVENT_OFFER_PIN;
    const bool ok = dialogue->ask(dialogue->context, &offer, "", &pin, fault) &&
                    fi_append(reply->text, sizeof reply->text, "%c%s", FI_PINS_APART, pin.text);
    sodium_memzero(&pin, sizeof pin);
    return ok;
}

static bool answer(struct call *call, const struct fi_event *event, const char *prompt,
                   struct fi_fault *fault)
{
    const bool expected =
        call->request->pin_mode != FI_PIN_MODE_NEVER && !call->asked &&
        (event->type == FI_EVENT_NEED_PIN || fi_traits(call->request->operation)->may_set_pin);
    struct fi_event reply = fi_event_of(FI_EVENT_PIN);
    struct fi_pin pin = {""};

    if (!expected)
        return fi_fail(fault, FI_PROVER_FAULT);
    call->asked = true;
    bool ok = call->dialogue->ask(call->dialogue->context, event, prompt, &pin, fault) &&
              check_pin(event, &pin, fault);
    if (ok) {
        memcpy(reply.text, pin.text, sizeof pin.text);
        if (call->request->operation == FI_OPERATION_SET_PIN && event->type == FI_EVENT_NEED_PIN)
            ok = add_new_pin(call->dialogue, *event, &reply, fault);
        ok = ok && (fi_event_send(call->channel, &reply) || fi_fail(fault, FI_LATE));
    }
    sodium_memzero(&pin, sizeof pin);
    sodium_memzero(&reply, sizeof reply);
    call->deadline = backstop(call->request, 0);
    return ok;
}

static bool allow_blinking(struct call *call, const struct fi_event *event, struct fi_fault *fault)
{
    const struct fi_event reply = fi_event_of(FI_EVENT_ASK);

    if (!call->dialogue->ask(call->dialogue->context, event, "", NULL, fault))
        return false;
    call->deadline = backstop(call->request, 0);
    return fi_event_send(call->channel, &reply) || fi_fail(fault, FI_LATE);
}

bool fi_event_explain(const struct fi_event *event, const struct fi_request *request,
                      struct fi_fault *fault)
{
    const struct fi_credential *const credential = fi_event_credential(event, request);

    fi_fail(fault, fi_event_reason(event));
    if (fault->reason == FI_PIN_WRONG && event->tries != FI_UNKNOWN)
        fi_append(fault->message, sizeof fault->message, "; %u %s left before the key blocks it",
                  event->tries, event->tries == 1 ? "try" : "tries");
    return credential != NULL && fi_fail_at(fault, "key \"%s\"", fi_shown(credential->label).text);
}

static bool is_expected_report(const struct fi_event *event, const struct fi_request *request)
{
    const struct fi_operation_traits *const traits = fi_traits(request->operation);

    return (event->type == FI_EVENT_KEY && traits->describes_keys) ||
           (event->type == FI_EVENT_STORED && (traits->stores || traits->recalls));
}

static bool handle(struct call *call, const struct fi_event *event, struct fi_fault *fault)
{
    const struct fi_dialogue *const dialogue = call->dialogue;
    const struct fi_sentence sentence =
        fi_sentence_for(event, fi_event_credential(event, call->request), dialogue->approval);

    if (event->type == FI_EVENT_ERROR)
        return fi_event_explain(event, call->request, fault);
    if (event->type == FI_EVENT_ASK && call->request->asks_first)
        return allow_blinking(call, event, fault);
    if (event->type == FI_EVENT_NEED_PIN || event->type == FI_EVENT_OFFER_PIN)
        return answer(call, event, sentence.text, fault);
    if (sentence.text[0] == '\0' && !is_expected_report(event, call->request))
        return fi_fail(fault, FI_PROVER_FAULT);
    /* The time for a touch begins only once the key is unlocked. */
    if (event->type == FI_EVENT_PLUG_IN && event->detail == FI_ON_ITS_SCREEN && !call->unlocking) {
        call->unlocking = true;
        call->deadline = backstop(call->request, call->request->timeout);
    }
    dialogue->show(dialogue->context, event, sentence.text);
    return true;
}

bool fi_prover_converse(int channel, const struct fi_request *request,
                        const struct fi_dialogue *dialogue, struct fi_event *result,
                        struct fi_fault *fault)
{
    struct call call = {.channel = channel,
                        .request = request,
                        .dialogue = dialogue,
                        .deadline = backstop(request, request->wait)};

    if (!fi_request_send(channel, request))
        return fi_fail(fault, FI_PROVER_FAULT);
    for (size_t count = 0; count < EVENTS_MAX; count++) {
        if (!await(&call, result, fault))
            return false;
        if (result->type == fi_traits(request->operation)->result)
            return true;
        if (!handle(&call, result, fault))
            return false;
    }
    return fi_fail(fault, FI_PROVER_FAULT);
}

bool fi_prover_begin(struct fi_child *prover, const struct fi_request *request,
                     const struct fi_dialogue *dialogue, struct fi_event *result,
                     struct fi_fault *fault)
{
    *result = fi_event_error(FI_PROVER_FAULT);
    return fi_child_spawn(prover, FI_PROVER_PATH, fault) &&
           fi_prover_converse(prover->channel, request, dialogue, result, fault);
}

void fi_prover_expect_pin(const struct fi_child *prover)
{
    const struct fi_event notice = fi_event_of(FI_EVENT_PIN_SOON);
    fi_event_send(prover->channel, &notice);
}

void fi_prover_end(struct fi_child *prover)
{
    fi_child_end(prover, GRACE_MS);
}

bool fi_prover_call(const struct fi_request *request, const struct fi_dialogue *dialogue,
                    struct fi_event *result, struct fi_fault *fault)
{
    struct fi_child prover;
    const bool ok = fi_prover_begin(&prover, request, dialogue, result, fault);

    fi_prover_end(&prover);
    return ok;
}

bool fi_prover_call_in_turn(const struct fi_request *request, const struct fi_dialogue *dialogue,
                            struct fi_event *result, struct fi_fault *fault)
{
    struct fi_turn turn = {.approval = dialogue->approval};

    *result = fi_event_error(FI_CANCELLED);
    const bool ok = fi_turn_take(&turn, dialogue->cancelled, dialogue->context)
                        ? fi_prover_call(request, dialogue, result, fault)
                        : fi_fail(fault, FI_CANCELLED);
    fi_turn_end(&turn);
    return ok;
}
