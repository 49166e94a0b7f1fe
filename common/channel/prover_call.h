/* Running the prover for one request. Nothing that it says is trusted, and it writes no text. */
#ifndef FACEIN_CHANNEL_PROVER_CALL_H
#define FACEIN_CHANNEL_PROVER_CALL_H

#include "common/channel/event.h"

/* One byte more than a PIN needs, so that a longer answer shows as too long. */
struct fi_pin {
    char text[FI_PIN_SIZE + 1];
};

/* How the caller reaches the user. */
struct fi_dialogue {
    void *context;
    const char *approval;
    /* A cue, a warning or, with empty text, FI_EVENT_KEY or FI_EVENT_STORED. */
    void (*show)(void *context, const struct fi_event *event, const char *text);
    /*
     * Answers FI_EVENT_NEED_PIN, where an empty PIN skips the key, or FI_EVENT_OFFER_PIN; or,
     * with no place for a PIN, FI_EVENT_ASK.
     */
    bool (*ask)(void *context, const struct fi_event *event, const char *prompt, struct fi_pin *pin,
                struct fi_fault *fault);
    /* Polled while waiting; may be NULL. */
    bool (*cancelled)(void *context);
};

/* True if the prover gave the result that the operation calls for. Result holds its last event. */
FI_CHECKED bool fi_prover_call(const struct fi_request *request, const struct fi_dialogue *dialogue,
                               struct fi_event *result, struct fi_fault *fault);
/* The same, once the other requests of this terminal's job have let it; see turn.h. */
FI_CHECKED bool fi_prover_call_in_turn(const struct fi_request *request,
                                       const struct fi_dialogue *dialogue, struct fi_event *result,
                                       struct fi_fault *fault);
/* The same in two steps, so that the caller can work while the prover lets go of the keys. */
FI_CHECKED bool fi_prover_begin(struct fi_child *prover, const struct fi_request *request,
                                const struct fi_dialogue *dialogue, struct fi_event *result,
                                struct fi_fault *fault);
/* From the dialogue's ask, once: an answer has been typed, and looking at it will take a while. */
void fi_prover_expect_pin(const struct fi_child *prover);
void fi_prover_end(struct fi_child *prover);
/* The same, with a prover that is already running. */
FI_CHECKED bool fi_prover_converse(int channel, const struct fi_request *request,
                                   const struct fi_dialogue *dialogue, struct fi_event *result,
                                   struct fi_fault *fault);
/* Fills in the fault from an FI_EVENT_ERROR, and returns false. */
bool fi_event_explain(const struct fi_event *event, const struct fi_request *request,
                      struct fi_fault *fault);
/* NULL if the event names none. */
const struct fi_credential *fi_event_credential(const struct fi_event *event,
                                                const struct fi_request *request);

#endif
