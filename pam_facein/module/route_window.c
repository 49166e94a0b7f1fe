/* Route window: 'facein window' on the caller's desktop shows the command, and uses the key. */
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/channel/window_call.h"
#include "common/system/process.h"
#include "pam_facein/module/routes.h"

static bool is_on_console(const struct fi_command *command)
{
    struct fi_span terminal = fi_span_of(command->from);

    fi_span_skip_caseless(&terminal, "/dev/");
    const bool is_console = fi_span_is_exactly(terminal, "console") ||
                            (fi_span_skip_caseless(&terminal, "tty") && terminal.length > 0);
    /* A desktop that was started from a console hands that terminal down. */
    return fi_session_is_on_console() || (is_console && !fi_session_has_display());
}

/* A PIN that a script sends to sudo -S would otherwise be left for the command to read. */
static bool brings_answer(const struct caller *caller, enum fi_input input)
{
    int waiting = 0;

    if (caller->sight != SIGHT_FED)
        return caller->names_askpass;
    if (caller->service->kind == FI_SERVICE_SUDO)
        return caller->awaits_prompt || input == FI_INPUT_PIPE || input == FI_INPUT_FILE;
    /* su has no such option; a program that drives it through a terminal answers its prompt. */
    return input == FI_INPUT_TERMINAL ||
           (ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0);
}

/* The next route serves only if it will put a question before any key blinks. */
static bool turn_away_long_command(const struct attempt *attempt, struct fi_fault *fault)
{
    const enum sight sight = caller_sight(attempt);

    if (!fi_window_answers(getuid()))
        return fi_fail(fault, FI_NO_WINDOW);
    if (!attempt->settings.verification_required ||
        (sight != SIGHT_SURE && sight != SIGHT_TERMINAL))
        return fi_fail(fault, FI_TOO_LONG);
    if (!attempt->settings.quiet)
        conversation_say(attempt, PAM_TEXT_INFO, "This command is too long for the window.");
    return fi_fail(fault, FI_NO_WINDOW);
}

static uint16_t seconds_left(const struct attempt *attempt)
{
    const uint16_t used = attempt->history != NULL ? attempt->history->window_seconds : 0;
    const uint16_t timeout = attempt->settings.window_timeout;

    return (uint16_t)(timeout - MIN(used, timeout));
}

/* sudo's unasked retries share one timeout. Only a wrong PIN earns a new one, and only once. */
static void note_time(const struct attempt *attempt, int64_t deadline, enum fi_reason reason)
{
    const int left =
        reason == FI_NO_WINDOW ? 0 : (fi_deadline_left(deadline, INT_MAX) + 500) / 1000;

    if (attempt->history != NULL && reason != FI_PIN_WRONG)
        attempt->history->window_seconds = (uint16_t)(attempt->settings.window_timeout - left);
}

static bool open_window(const struct attempt *attempt, struct fi_fault *fault)
{
    struct fi_challenge trial = {.route = FI_ROUTE_WINDOW};

    if (access(fi_window_socket(getuid()).text, F_OK) != 0 || seconds_left(attempt) == 0 ||
        caller_is_remote(attempt))
        return fi_fail(fault, FI_NO_WINDOW);
    const bool fits =
        fi_challenge_describe(&trial, attempt->user, attempt->caller.service_name, "", fault) &&
        command_gather(&trial.command, attempt, fault) && fi_challenge_fits(&trial, fault);
    if (is_on_console(&trial.command) || (attempt->settings.verification_required &&
                                          brings_answer(&attempt->caller, trial.command.input)))
        return fi_fail(fault, FI_NO_WINDOW);
    return fits || (fault->reason == FI_TOO_LONG && turn_away_long_command(attempt, fault));
}

/* A program that has no terminal has no use for a cue, and learns only the outcome. */
static void show_on_terminal(void *context, const struct fi_event *event, const char *text)
{
    const struct attempt *const attempt = context;
    const enum sight sight = caller_sight(attempt);

    if (sight == SIGHT_SURE || sight == SIGHT_TERMINAL || sight == SIGHT_REWORDED)
        conversation_show(attempt, event, text);
}

static enum fi_pin_mode pin_mode(const struct attempt *attempt)
{
    if (attempt->settings.pin == FI_PIN_NEVER)
        return FI_PIN_MODE_NEVER;
    return caller_is_owner(attempt) ? FI_PIN_MODE_SEEN : FI_PIN_MODE_UNSEEN;
}

static bool exchange_window(struct exchange *exchange, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    struct fi_dialogue dialogue = pin_dialogue(attempt, "");
    const struct fi_request request = {
        .operation = FI_OPERATION_PROVE,
        .channel = FI_ROUTE_WINDOW,
        .pin_mode = pin_mode(attempt),
        .timeout = seconds_left(attempt),
        .wait = attempt_wait(attempt),
        .challenge = *exchange->challenge,
        .credentials = exchange->credentials,
    };
    struct fi_event result;

    if (brings_answer(&attempt->caller, request.challenge.command.input) &&
        pin_finds_password_first(attempt, fault))
        return false;
    dialogue.show = show_on_terminal;
    const int64_t deadline = fi_deadline_in(1000 * (int64_t)request.timeout);
    if (fi_window_call(&(struct fi_window_call){&request, "", &dialogue}, &result, fault))
        return fi_span_copy(fi_span_of(result.text), exchange->answer, sizeof exchange->answer) ||
               fi_fail(fault, FI_MALFORMED);
    note_time(attempt, deadline, fault->reason);
    attempt_note_key(attempt, fi_event_credential(&result, &request));
    attempt->window_found_no_key = fault->reason == FI_NO_KEY || fault->reason == FI_FOREIGN_KEY;
    attempt->window_refused = fault->reason == FI_REFUSED;
    return false;
}

const struct route route_window = {.open = open_window, .exchange = exchange_window};
