/*
 * What becomes of the answer to the PIN prompt. Unless a person surely saw that prompt, the answer
 * may be a password: the local one never goes to the key, and nothing gets the key's last tries.
 * Whatever may be the PIN goes to no later module.
 */
#include "pam_facein/module/attempt.h"

#include <signal.h>
#include <sodium.h>
#include <string.h>

#define EITHER_PROMPT "Password, or nothing to use your security key: "
#define PASSWORD_IS_NO_USE                                                                         \
    "FaceIn: that is the password, but only the key admits here. The next answer goes to it.\n"
#define FAILURE_DELAY_MICROSECONDS 2000000U /* as pam_unix's */

static bool has_fallback(const struct attempt *attempt)
{
    return fallback_of(attempt->caller.service_name) == FALLBACK_PRESENT;
}

static bool is_final(const struct attempt *attempt)
{
    return fallback_is_absent(attempt->caller.service_name);
}

/* Otherwise su would tell a guesser which text is the password, even of a locked account. */
static bool hides_verdict(const struct attempt *attempt)
{
    return attempt->answer.checked && !caller_is_owner(attempt);
}

bool pin_answer_is_password(struct attempt *attempt)
{
    if (!attempt->answer.checked)
        attempt->answer.password = password_check(attempt, attempt->only_answer);
    attempt->answer.checked = true;
    return attempt->answer.password == FI_PASSWORD_MATCHES;
}

static bool take_answer(struct attempt *attempt, const char *prompt, struct fi_fault *fault)
{
    if (!withhold_prepare(attempt, fault))
        return false;
    if (!attempt->took_only_answer)
        attempt->took_only_answer =
            conversation_ask(attempt, PAM_PROMPT_ECHO_OFF, prompt, attempt->only_answer,
                             sizeof attempt->only_answer, fault);
    return attempt->took_only_answer;
}

static void drop_answer(struct attempt *attempt)
{
    sodium_memzero(attempt->only_answer, sizeof attempt->only_answer);
    attempt->took_only_answer = false;
    attempt->answer = (struct answer){0};
}

static bool yield_to_password(const struct attempt *attempt, struct fi_fault *fault)
{
    if (hides_verdict(attempt) && is_final(attempt))
        return fi_failf(fault, FI_PIN_WRONG, "the password was given; it was not sent to the key");
    return fi_failf(fault, FI_SKIPPED, "that is the password, not the key's PIN%s",
                    is_final(attempt) ? "; if they are the same, change one" : "");
}

static bool ask_on_terminal(struct attempt *attempt, const char *heading, const char *prompt,
                            struct fi_pin *pin, struct fi_fault *fault)
{
    char text[2 * FI_LINE_SIZE] = "";

    drop_answer(attempt);
    fi_append(text, sizeof text, "%s%s", heading, prompt);
    attempt->answer.abandoned = !terminal_prompt(text, pin->text, sizeof pin->text, fault);
    return !attempt->answer.abandoned;
}

static bool ask_for_last_tries(struct attempt *attempt, const struct fi_event *event,
                               const char *prompt, struct fi_pin *pin, struct fi_fault *fault)
{
    char heading[FI_LINE_SIZE] = "";

    if (event->tries != FI_UNKNOWN)
        fi_append(heading, sizeof heading, "FaceIn: %u %s left before the key blocks its PIN.\n",
                  event->tries, event->tries == 1 ? "try" : "tries");
    return ask_on_terminal(attempt, heading, prompt, pin, fault);
}

/* Ansible waits for the usual prompt, and takes its own command line in ours for a success. */
static const char *announce(const struct attempt *attempt, const char *prompt)
{
    const struct caller *const caller = &attempt->caller;

    if (caller->awaits_prompt)
        return has_fallback(attempt) ? "Password: " : prompt;
    if (caller->prompt_replaced)
        conversation_say(attempt, PAM_TEXT_INFO, prompt);
    return prompt;
}

static bool ask_unseen(struct attempt *attempt, const char *prompt, struct fi_pin *pin,
                       struct fi_fault *fault)
{
    const enum sight sight = caller_sight(attempt);

    /* An askpass may have a person behind it, who has not been asked for the PIN yet. */
    if (sight == SIGHT_ASKPASS)
        drop_answer(attempt);
    if (!take_answer(attempt, announce(attempt, prompt), fault))
        return false;
    if (attempt->only_answer[0] != '\0' && !attempt->answer.checked)
        fi_prover_expect_pin(attempt->prover);
    if (pin_answer_is_password(attempt)) {
        if (sight != SIGHT_TERMINAL || !is_final(attempt))
            return yield_to_password(attempt, fault);
        return ask_on_terminal(attempt, PASSWORD_IS_NO_USE, prompt, pin, fault);
    }
    memcpy(pin->text, attempt->only_answer, sizeof pin->text - 1);
    attempt->answer.went_to_key = true;
    return true;
}

static bool ask(struct attempt *attempt, const struct fi_event *event, const char *prompt,
                struct fi_pin *pin, struct fi_fault *fault)
{
    const enum sight sight = caller_sight(attempt);
    const bool last = event->tries <= FI_PIN_RESERVE || event->tries == FI_UNKNOWN;

    if (withhold_is_standing(attempt->pamh))
        return fi_failf(fault, FI_SKIPPED, "an earlier line of the stack has tried this answer");
    if (last && !(caller_is_owner(attempt) && (sight == SIGHT_SURE || sight == SIGHT_TERMINAL)))
        return fi_fail(fault, FI_PIN_RESERVED);
    if (sight == SIGHT_SURE)
        return conversation_ask(attempt, PAM_PROMPT_ECHO_OFF, prompt, pin->text, sizeof pin->text,
                                fault);
    if (last)
        return ask_for_last_tries(attempt, event, prompt, pin, fault);
    if (sight == SIGHT_TERMINAL && !caller_is_owner(attempt) && is_final(attempt))
        return ask_on_terminal(attempt, "", prompt, pin, fault);
    return ask_unseen(attempt, prompt, pin, fault);
}

static bool ask_pin(void *context, const struct fi_event *event, const char *prompt,
                    struct fi_pin *pin, struct fi_fault *fault)
{
    struct attempt *const attempt = context;

    if (!ask(attempt, event, prompt, pin, fault))
        return false;
    return history_admit_pin(attempt->history, pin) ||
           fi_failf(fault, FI_PIN_WRONG, "the same wrong PIN again; it was not sent to the key");
}

/* The cue that follows a wrong text would tell a guesser so, and so only the owner is served. */
bool pin_finds_password_first(struct attempt *attempt, struct fi_fault *fault)
{
    const struct caller *const caller = &attempt->caller;
    const enum sight sight = caller_sight(attempt);
    const void *earlier = NULL;
    struct fi_fault ignored;

    /* After a module that has taken the password, the key is a second factor or the last hope. */
    if (pam_get_item(attempt->pamh, PAM_AUTHTOK, &earlier) != PAM_SUCCESS || earlier != NULL)
        return false;
    if (!sight_is_scripted(sight) || attempt->settings.start_on_empty || attempt->answer.checked ||
        !caller_is_owner(attempt) || !has_fallback(attempt))
        return false;
    /* A line that is not the password may be the command's input, so it must stay unread. */
    if (sight == SIGHT_FED && password_input_is_ready())
        attempt->answer.yields = password_is_next_line(attempt);
    else if (sight == SIGHT_FED ? caller->awaits_prompt : !caller->may_lack_askpass)
        attempt->answer.yields = take_answer(attempt, announce(attempt, EITHER_PROMPT), &ignored) &&
                                 pin_answer_is_password(attempt);
    return attempt->answer.yields && !yield_to_password(attempt, fault);
}

static void show(void *context, const struct fi_event *event, const char *text)
{
    struct attempt *const attempt = context;
    struct fi_fault ignored;

    if (event->type == FI_EVENT_FINGERPRINT && attempt->route == FI_ROUTE_LOCAL) {
        if (pin_finds_password_first(attempt, &ignored))
            return;
        /* The field may hold the PIN although a finger will do. */
        if (caller_sight(attempt) == SIGHT_BLIND && caller_pin_mode(attempt) != FI_PIN_MODE_NEVER &&
            fallback_of(attempt->caller.service_name) != FALLBACK_UNKNOWN &&
            take_answer(attempt, "PIN, if any: ", &ignored))
            pin_answer_is_password(attempt);
    }
    conversation_show(attempt, event, text);
}

static bool is_cancelled(void *context)
{
    const struct attempt *const attempt = context;
    return attempt->answer.yields || attempt_is_cancelled(attempt);
}

struct fi_dialogue pin_dialogue(struct attempt *attempt, const char *approval)
{
    return (struct fi_dialogue){attempt, approval, show, ask_pin, is_cancelled};
}

/* The key is there and wants its PIN, which the caller may be about to give to the next module. */
static bool went_unasked(enum fi_reason reason)
{
    return reason == FI_PIN_RESERVED || reason == FI_PIN_BLOCKED || reason == FI_KEY_BUSY;
}

void pin_conclude(struct attempt *attempt, struct fi_fault *failure)
{
    const enum sight sight = caller_sight(attempt);
    struct fi_fault ignored;

    if (attempt->answer.yields)
        yield_to_password(attempt, failure);
    if (went_unasked(failure->reason) && !history_is_settled(attempt) && sight_is_scripted(sight) &&
        attempt->route == FI_ROUTE_LOCAL && caller_pin_mode(attempt) != FI_PIN_MODE_NEVER &&
        (sight == SIGHT_BLIND || fallback_goes_on(attempt->caller.service_name)) &&
        take_answer(attempt, "Password: ", &ignored))
        pin_answer_is_password(attempt);
    const bool depends_on_text = failure->reason == FI_SKIPPED || failure->reason == FI_PIN_WRONG ||
                                 failure->reason == FI_PIN_REPLUG;
    if (depends_on_text && hides_verdict(attempt)) {
        pam_fail_delay(attempt->pamh, FAILURE_DELAY_MICROSECONDS);
        attempt->public_message =
            is_final(attempt) ? "wrong PIN; after three, unplug the key and plug it in again" : "";
    } else if (failure->reason == FI_SKIPPED && attempt->answer.password == FI_PASSWORD_MATCHES &&
               is_final(attempt)) {
        attempt->public_message = failure->message;
    }
}

/*
 * A text that the key has refused may be a network password, and must go on. A row of digits for
 * an account with a password of its own is rather a slip, and gives away most of the PIN.
 */
static bool may_be_pin(const struct attempt *attempt, enum fi_reason reason)
{
    const char *const text = attempt->only_answer;
    const bool digits = text[strspn(text, "0123456789")] == '\0';
    const bool has_other_password = attempt->answer.password == FI_PASSWORD_DIFFERS;

    if (text[0] == '\0' || attempt->answer.password == FI_PASSWORD_MATCHES)
        return false;
    if (reason == FI_PIN_WRONG)
        return digits && has_other_password;
    if (attempt->answer.went_to_key && reason != FI_PIN_REPLUG)
        return true;
    /* The key has not judged it. */
    const bool key_takes_pin =
        attempt->answer.checked &&
        (attempt->settings.verification_required || attempt->answer.went_to_key);
    return (reason == FI_VERIFIED || went_unasked(reason) || key_takes_pin) &&
           (digits || has_other_password);
}

void pin_end(struct attempt *attempt, enum fi_reason reason)
{
    const enum sight sight = caller_sight(attempt);
    /* A person who has mistyped the PIN expects a prompt for the password. */
    const bool is_only = sight == SIGHT_BLIND || hides_verdict(attempt);
    const bool is_empty = attempt->only_answer[0] == '\0';
    const bool verified = reason == FI_VERIFIED;
    struct fi_fault ignored;

    if (!attempt->took_only_answer)
        return;
    if (verified)
        pin_answer_is_password(attempt);
    const bool filtered = attempt->filter != NULL || withhold_prepare(attempt, &ignored);
    if (filtered && !is_empty)
        withhold_note(attempt, attempt->only_answer);
    /* Under start=ask, an empty answer chose the key, and the password is yet to be asked. */
    if (may_be_pin(attempt, reason)) {
        if (filtered)
            withhold_noted(attempt, verified, verified ? sight == SIGHT_BLIND : is_only);
    } else if (is_empty ? sight == SIGHT_BLIND && !attempt->settings.start_by_asking
                        : is_only || sight_is_scripted(sight) ||
                              attempt->answer.password == FI_PASSWORD_MATCHES) {
        pam_set_item(attempt->pamh, PAM_AUTHTOK, attempt->only_answer);
    }
    drop_answer(attempt);
}
