/* Looking at the attached keys, which asks nothing of the person. */
#include <stdio.h>

#include "pam_facein/cli/keys/key_session.h"

struct inspection {
    const struct fi_request *request;
    struct attached_keys *keys;
};

static void note_key(const struct inspection *inspection, const struct fi_event *event)
{
    if (inspection->keys->count == KEYS_SHOWN_MAX)
        return;
    struct attached_key *const key = &inspection->keys->items[inspection->keys->count++];
    const struct fi_answer answer = fi_event_answer(event, inspection->request);
    *key = (struct attached_key){.abilities = event->abilities,
                                 .tries = event->tries,
                                 .verdict = answer.verdict,
                                 .trouble = answer.because};
    if (fi_answer_claims(answer))
        key->credential = fi_event_credential(event, inspection->request);
    fi_append(key->name, sizeof key->name, "%s", event->text);
}

static void show(void *inspection, const struct fi_event *event, const char *text)
{
    if (event->type == FI_EVENT_KEY) {
        note_key(inspection, event);
    } else {
        fflush(stdout);
        fprintf(stderr, "%s\n", text);
    }
}

bool key_inspect(struct attached_keys *keys, const struct fi_credentials *credentials,
                 uint16_t wait, struct fi_fault *fault)
{
    const struct fi_request request = {.operation = FI_OPERATION_INSPECT,
                                       .pin_mode = FI_PIN_MODE_NEVER,
                                       .timeout = 1,
                                       .wait = wait,
                                       .credentials = credentials};
    struct inspection inspection = {&request, keys};
    const struct fi_dialogue dialogue = {.context = &inspection, .approval = "", .show = show};
    struct fi_event result;

    keys->count = 0;
    return fi_prover_call_in_turn(&request, &dialogue, &result, fault);
}
