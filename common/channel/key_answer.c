/* What a key says of the credentials that it holds, as an FI_EVENT_KEY. The module never asks. */
#include "common/channel/event.h"

struct fi_event fi_event_key(struct fi_answer answer, uint8_t abilities, uint8_t tries)
{
    struct fi_event event = fi_event_of(FI_EVENT_KEY);

    event.credential = answer.credential;
    event.abilities = abilities | FI_KEY_ANSWERED;
    event.tries = tries;
    if (answer.verdict == FI_CANNOT_TELL) {
        event.abilities |= FI_KEY_UNSURE;
        event.reason = (uint8_t)answer.because;
    }
    return event;
}

struct fi_answer fi_event_answer(const struct fi_event *event, const struct fi_request *request)
{
    const bool named = event->credential < request->credentials->count;
    const bool sure = (event->abilities & (FI_KEY_ANSWERED | FI_KEY_UNSURE)) == FI_KEY_ANSWERED;
    const enum fi_verdict if_sure = named ? FI_MINE : FI_NOT_MINE;

    return (struct fi_answer){sure ? if_sure : FI_CANNOT_TELL,
                              named ? event->credential : FI_UNKNOWN,
                              sure ? FI_SYSTEM_ERROR : fi_reason_from_prover(event->reason)};
}

bool fi_answer_claims(struct fi_answer answer)
{
    return answer.verdict == FI_MINE ||
           (answer.because == FI_UNSURE_UNPROVEN && answer.credential != FI_UNKNOWN);
}
