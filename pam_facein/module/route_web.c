/* Route web: a phone's passkey, reached through a relay. Nothing binds it to this host. */
#include <pwd.h>
#include <security/pam_modutil.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/channel/prompts.h"
#include "common/web/invitation.h"
#include "common/web/notice_topic.h"
#include "pam_facein/module/routes.h"

#define START_PROMPT "Press Enter to approve on your phone, or type n to skip: "
#define CODE_PROMPT "Six-digit code that the phone shows after you approve: "
#define NOTICE_SIZE 1024

static bool comes_from_afar(const struct attempt *attempt)
{
    return attempt->caller.is_sshd || attempt->caller.names_remote_host;
}

/* Anyone can ask in the user's name, so the request rings no phone and needs the code. */
static bool is_stranger(const struct attempt *attempt)
{
    return comes_from_afar(attempt) || !caller_is_owner(attempt);
}

static bool open_web(const struct attempt *attempt, struct fi_fault *fault)
{
    /* Only root can give the courier its own account. */
    if (geteuid() != 0 || !fi_service_suits_phone(attempt->caller.service))
        return fi_failf(fault, FI_NO_ROUTE,
                        "route web is not for lock screens, greeters or polkit");
    if (attempt->history != NULL && attempt->history->asked_phone)
        return fi_failf(fault, FI_NO_ROUTE, "the phone has already been asked");
    /* A script cannot read the code, and its password is for the next module. */
    if (attempt->caller.service->runs_command && is_stranger(attempt) &&
        sight_is_scripted(caller_sight(attempt)))
        return fi_failf(fault, FI_NO_ROUTE, "the phone's code must be typed at a terminal");
    if (!fi_web_ready(&attempt->settings, fault))
        return false;
    return comes_from_afar(attempt) ||
           fi_credentials_hold_passkey(&attempt->credentials, attempt->settings.page.origin) ||
           fi_failf(fault, FI_NO_ROUTE,
                    "no passkey of %s is enrolled for this user; run 'sudo facein enroll --web'",
                    attempt->settings.page.origin);
}

static void tell(const struct attempt *attempt, const char *topic, const char *text)
{
    char line[NOTICE_SIZE] = "";

    fi_append(line, sizeof line, "FaceIn: %s: %s", topic, text);
    if (!attempt->caller.mute && !attempt->settings.quiet)
        conversation_say(attempt, PAM_ERROR_MSG, line);
}

static void tell_not_notified(void *attempt, const char *cause)
{
    tell(attempt, "no notification was sent", cause);
}

/* Shown despite quiet, as a prompt is: there is no other way to answer. */
static void show_link(const struct attempt *attempt, const char *link)
{
    const enum fi_qr_setting qr = attempt->settings.qr;
    struct fi_web_invitation invitation;

    if (attempt->caller.mute)
        return;
    fi_web_invite(&invitation, "FaceIn: approve on your phone:", link,
                  qr == FI_QR_ALWAYS ||
                      (qr == FI_QR_AUTO && !attempt->caller.is_sshd && terminal_is_there()));
    conversation_say(attempt, PAM_TEXT_INFO, invitation.text);
}

/* Fails if no notification can go out, though the user has a topic or the caller needs one. */
static bool prepare_notice(struct fi_web_round *round, const struct attempt *attempt,
                           const struct fi_charge *charge, const struct fi_fault *uncharged,
                           struct fi_fault *fault)
{
    struct fi_web_topic topic;

    /* At a login prompt anyone can type the user's name, and the user can see the link. */
    if (!attempt->caller.service->runs_command)
        return true;
    if (!fi_notice_topic_load(&topic, charge->user, fault))
        return false;
    if (topic.text[0] == '\0')
        return !attempt->caller.mute ||
               fi_failf(fault, FI_NO_ROUTE,
                        "sudo-rs has no terminal on which to show the link; run 'sudo facein "
                        "enroll --notify'");
    if (!charge->may_notify) {
        *fault = *uncharged;
        return false;
    }
    round->notice_topic = topic;
    return true;
}

static bool ask_user(struct exchange *exchange, struct fi_web_round *round, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    struct fi_charge *const charge = &exchange->web_charge;
    const struct passwd *const account = pam_modutil_getpwnam(attempt->pamh, attempt->user);
    struct fi_fault uncharged;
    char notice[NOTICE_SIZE] = "";

    attempt->public_message = NULL;
    if (account == NULL)
        return fi_fail(fault, FI_UNKNOWN_USER);
    if (pin_finds_password_first(attempt, fault))
        return false;
    charge->user = account->pw_name;
    fi_failf(&uncharged, FI_PHONE_BUSY,
             "three requests were refused or not answered, so they pause for ten minutes");
    if (!fi_charge_make(charge, attempt->settings.web_timeout, fault)) {
        if (fault->reason == FI_PHONE_BUSY)
            return false;
        uncharged = *fault;
    }
    if (!prepare_notice(round, attempt, charge, &uncharged, fault)) {
        if (attempt->caller.mute)
            return false;
        tell_not_notified(attempt, fault->message);
    }
    fi_append(notice, sizeof notice, "%s: %s", fi_shown(exchange->challenge->host).text,
              fi_approval_of(exchange->challenge).text);
    round->notice = notice;
    if (attempt->history != NULL)
        attempt->history->asked_phone = true;
    if (!fi_web_post(round, exchange->challenge, fault))
        return false;
    show_link(attempt, round->request.link);
    return fi_web_await(round, &exchange->web_answer, fi_web_deadline(round), fault);
}

/*
 * Every user name gets the same prompts and a real request. sshd turns an unknown user's answer
 * into junk of the same length, so nothing but whether it is empty may decide what comes next.
 */
static bool ask_stranger(struct exchange *exchange, struct fi_web_round *round,
                         struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    char typed[FI_LINE_SIZE];

    attempt->public_message = "";
    if (!conversation_ask(attempt, PAM_PROMPT_ECHO_ON, START_PROMPT, typed, sizeof typed, fault))
        return false;
    if (typed[0] != '\0')
        return fi_fail(fault, FI_SKIPPED);
    attempt->public_message = "no phone can be asked now; the host's log says why";
    exchange->challenge->code_required = true;
    exchange->web_charge.service = attempt->caller.service->name;
    if (!fi_charge_make(&exchange->web_charge, attempt->settings.web_timeout, fault))
        return false;
    if (!fi_web_post(round, exchange->challenge, fault))
        return false;
    show_link(attempt, round->request.link);
    attempt->public_message = "";
    if (!conversation_ask(attempt, PAM_PROMPT_ECHO_ON, CODE_PROMPT, typed, sizeof typed, fault))
        return false;
    if (typed[0] == '\0')
        return fi_fail(fault, FI_SKIPPED);
    attempt->public_message = "the approval was not accepted; the host's log says why";
    exchange->web_code = fi_web_code_in(typed);
    /* The page shows the code once it has sent its reply. */
    return fi_web_await(round, &exchange->web_answer, fi_deadline_in(FI_COURIER_REACH_MS), fault);
}

/* The next route's prompt would otherwise come out of the blue. */
static void explain_moving_on(struct attempt *attempt, const struct fi_fault *fault)
{
    if (caller_last_route(attempt) == FI_ROUTE_WEB ||
        (fault->reason != FI_RELAY_DOWN && fault->reason != FI_NO_ANSWER &&
         fault->reason != FI_PHONE_BUSY))
        return;
    tell(attempt, "going on without the phone", fault->message);
    attempt->public_message = "";
}

static bool is_cancelled(void *attempt)
{
    return attempt_is_cancelled(attempt);
}

static bool exchange_web(struct exchange *exchange, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    const bool stranger = is_stranger(attempt);
    struct fi_web_round round = {.settings = &attempt->settings,
                                 .cancelled = is_cancelled,
                                 .not_notified = tell_not_notified,
                                 .context = attempt,
                                 .needs_notice = attempt->caller.mute,
                                 .holds_interrupt = !stranger};

    exchange->challenge->verification_required = true;
    const bool answered =
        stranger ? ask_stranger(exchange, &round, fault) : ask_user(exchange, &round, fault);
    exchange->web_charge.posted = round.may_be_posted;
    fi_web_end(&round);
    if (!answered && !stranger)
        explain_moving_on(attempt, fault);
    return answered;
}

const struct route route_web = {.open = open_web, .exchange = exchange_web, .public = true};
