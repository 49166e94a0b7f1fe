/* What the routes share: asking the prover, asking by a prompt, and finding an agent. */
#include "pam_facein/module/routes.h"

#include <string.h>

#include "common/channel/prompts.h"
#include "common/system/forwarding.h"

#define LAST_RESORT_SECONDS 5

/* Where only this key can admit, a person gets time to plug it in. A script fails at once. */
uint16_t attempt_wait(const struct attempt *attempt)
{
    const enum sight sight = caller_sight(attempt);
    const enum fi_route last = caller_last_route(attempt);
    const bool has_person =
        attempt->route == FI_ROUTE_WINDOW || (sight != SIGHT_UNSURE && !sight_is_scripted(sight));

    if (!attempt->settings.wait_given && has_person &&
        (last == FI_ROUTE_LOCAL || last == attempt->route) &&
        fallback_was_removed(attempt->caller.service_name))
        return LAST_RESORT_SECONDS;
    return attempt->settings.wait;
}

void attempt_note_key(struct attempt *attempt, const struct fi_credential *credential)
{
    if (credential == NULL)
        return;
    attempt->named_key = true;
    attempt->key_id = credential->id;
    memcpy(attempt->key_label, credential->label, sizeof attempt->key_label);
}

bool exchange_with_prover(struct exchange *exchange, enum fi_operation operation,
                          const char *socket, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    const struct fi_approval approval = fi_approval_of(exchange->challenge);
    const struct fi_dialogue dialogue = pin_dialogue(attempt, approval.text);
    struct fi_request request = {
        .operation = operation,
        .channel = attempt->route,
        /* Only a key that is attached here can be given a PIN that is typed here. */
        .pin_mode = fi_traits(operation)->signs_here ? caller_pin_mode(attempt) : FI_PIN_MODE_NEVER,
        .timeout = attempt->settings.timeout,
        .wait = fi_traits(operation)->signs_here ? attempt_wait(attempt) : 0,
        .challenge = *exchange->challenge,
        .credentials = exchange->credentials,
    };
    struct fi_event result;

    if (!fi_span_copy(fi_span_of(socket), request.socket, sizeof request.socket))
        return fi_fail(fault, FI_NO_AGENT);
    attempt->prover = &exchange->prover;
    if (!fi_prover_begin(&exchange->prover, &request, &dialogue, &result, fault)) {
        attempt_note_key(attempt, fi_event_credential(&result, &request));
        return false;
    }
    return fi_span_copy(fi_span_of(result.text), exchange->answer, sizeof exchange->answer) ||
           fi_fail(fault, FI_MALFORMED);
}

bool exchange_by_prompt(struct exchange *exchange, const char *prompt, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    char typed[FI_LINE_SIZE];

    attempt->public_message = "";
    /* With echo on, sshd's password method fails here instead of handing us a password. */
    if (!conversation_ask(attempt, PAM_PROMPT_ECHO_ON, prompt, typed, sizeof typed, fault))
        return false;
    const struct fi_span answer = fi_span_trim(fi_span_of(typed));
    /* sshd turns an unknown user's answer into junk of the same length, so only that may show. */
    if (attempt->caller.is_sshd ? typed[0] == '\0' : answer.length == 0)
        return fi_fail(fault, FI_SKIPPED);
    attempt->public_message = "the proof was not accepted; the server's log says why";
    return fi_span_copy(answer, exchange->answer, sizeof exchange->answer) ||
           fi_fail(fault, FI_MALFORMED);
}

bool route_has_agent(const struct attempt *attempt, struct fi_fault *fault)
{
    if (fi_seat_lacks_agent(&attempt->caller.seat))
        return fi_forwarding_explain(fault, FI_NO_AGENT);
    return fi_seat_agent(&attempt->caller.seat)[0] == '/' || fi_fail(fault, FI_NO_AGENT);
}
