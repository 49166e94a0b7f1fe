#include "pam_facein/cli/keys/talk.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "common/channel/prompts.h"
#include "pam_facein/cli/keys/pin_memory.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

#define NEW_PIN_TRIES 3

bool talk_read_credential(struct fi_credential *credential, const struct fi_event *event)
{
    struct fi_fault ignored;

    return fi_credential_parse(credential, fi_span_of(event->text), &ignored) &&
           strcmp(credential->rp_id, FI_RP_ID) == 0 && credential->handle_length > 0 &&
           !credential->always_verify && credential->expires == 0;
}

static void note_stored(struct stored_credentials *stored, const struct fi_event *event)
{
    const size_t place = stored->list.count;
    struct fi_credential credential;
    struct fi_fault ignored;

    if (place < FI_STORED_MAX && talk_read_credential(&credential, event) &&
        fi_credentials_add(&stored->list, &credential, &ignored))
        stored->for_another_name[place] = event->detail == FI_FOR_ANOTHER_NAME;
}

static void show(void *context, const struct fi_event *event, const char *text)
{
    const struct talk *const talk = context;

    if (event->type == FI_EVENT_STORED) {
        note_stored(talk->stored, event);
    } else {
        fflush(stdout);
        fprintf(stderr, "%s\n", text);
    }
}

/* A key measures a PIN in code points, not bytes. */
static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text != '\0'; text++)
        count += ((uint8_t)*text & 0xc0) != 0x80 ? 1 : 0;
    return count;
}

static bool choose_pin(struct fi_pin *pin, unsigned shortest, const char *second_prompt,
                       struct fi_fault *fault)
{
    struct fi_pin again;

    for (int tries = 0; tries < NEW_PIN_TRIES; tries++) {
        if (!ask_secret("New PIN: ", pin->text, sizeof pin->text, fault))
            return false;
        if (count_characters(pin->text) < shortest || strlen(pin->text) >= FI_PIN_SIZE) {
            cli_warn("a PIN for this key has %u to %d characters, digits or any others", shortest,
                     FI_PIN_SIZE - 1);
            continue;
        }
        const bool read = ask_secret(second_prompt, again.text, sizeof again.text, fault);
        const bool same = read && strcmp(pin->text, again.text) == 0;
        sodium_memzero(&again, sizeof again);
        if (!read || same)
            return same;
        cli_warn("the two PINs differ");
    }
    return fi_failf(fault, FI_CANCELLED, "no PIN was set; run the command again");
}

static bool offer_pin(struct talk *talk, const struct fi_event *offer, struct fi_fault *fault)
{
    const bool was_asked_for = talk->request->operation == FI_OPERATION_SET_PIN;

    if (talk->pins_chosen == 0 && !was_asked_for && !terminal_confirm(KEY_PIN_OFFER, true)) {
        fputs("Touch your security key to go on.\n", stderr);
        return true;
    }
    talk->pins_chosen++;
    return choose_pin(
        &talk->new_pin, offer->detail > FI_PIN_MIN ? offer->detail : FI_PIN_MIN,
        was_asked_for ? "New PIN again: " : "New PIN again (then touch the key): ", fault);
}

static bool ask_pin(void *context, const struct fi_event *event, const char *prompt,
                    struct fi_pin *pin, struct fi_fault *fault)
{
    struct talk *const talk = context;
    const bool is_offer = event->type == FI_EVENT_OFFER_PIN;
    bool ok = true;

    if (is_offer)
        ok = offer_pin(talk, event, fault);
    else if (talk->pin.text[0] == '\0')
        ok = pin_memory_ask(NULL, talk->pin_prompt != NULL ? talk->pin_prompt : prompt,
                            talk->pin.text, sizeof talk->pin.text, fault);
    *pin = is_offer ? talk->new_pin : talk->pin;
    return ok;
}

bool talk_call(struct talk *talk, const struct fi_request *request, struct fi_event *result,
               struct fi_fault *fault)
{
    const struct fi_approval approval = fi_approval_of(&request->challenge);
    const struct fi_dialogue dialogue = {talk, approval.text, show, ask_pin, NULL};

    talk->request = request;
    if (fi_prover_call_in_turn(request, &dialogue, result, fault))
        return true;
    return fault->reason == FI_SKIPPED &&
           fi_failf(fault, FI_SKIPPED, "no PIN was given, so nothing was done");
}

/* A key does not say what its rules for a PIN are, beyond the length. */
bool talk_until_pin_suits(struct talk *talk, const struct fi_request *request,
                          struct fi_event *result, struct fi_fault *fault)
{
    const int before = talk->pins_chosen;

    for (int round = 1; !talk_call(talk, request, result, fault); round++) {
        if (fault->reason != FI_PIN_POLICY || talk->pins_chosen != before + round)
            return false;
        if (round == NEW_PIN_TRIES)
            return fi_failf(fault, FI_PIN_POLICY,
                            "the key refused each PIN, so none was set; see its maker's rules");
        cli_warn("the key refused that PIN as too short or too simple; choose another");
    }
    if (talk->new_pin.text[0] != '\0')
        talk->pin = talk->new_pin;
    return true;
}
