/* From settings and user to a verified proof, trying each allowed route in turn. */
#include <pwd.h>
#include <security/pam_ext.h>
#include <security/pam_modutil.h>
#include <syslog.h>

#include "common/base/clock.h"
#include "common/base/paths.h"
#include "common/registry/registry.h"
#include "common/registry/sources.h"
#include "pam_facein/module/routes.h"

/* Time for typing a PIN or pasting a proof, on top of the settings' own. */
#define PROMPT_SECONDS 300

static const struct route *const route_table[FI_ROUTE_END] = {
    [FI_ROUTE_LOCAL] = &route_local,
    [FI_ROUTE_AGENT] = &route_agent,
    [FI_ROUTE_SSH] = &route_ssh,
    [FI_ROUTE_PASTE] = &route_paste,
    [FI_ROUTE_SSH_AGENT] = &route_ssh_agent,
    [FI_ROUTE_WEB] = &route_web,
    [FI_ROUTE_WINDOW] = &route_window,
};

/* Whether the user has credentials, and if not, why. */
struct standing {
    bool loaded;
    struct fi_damage damage;
    struct fi_fault fault;
};

static bool learn_user(struct attempt *attempt, struct fi_fault *fault)
{
    const char *user = NULL;
    const int code = pam_get_user(attempt->pamh, &user, NULL);

    if (code != PAM_SUCCESS || user == NULL)
        return fi_fail(fault, code == PAM_BUF_ERR ? FI_NO_MEMORY : FI_CONVERSATION_FAILED);
    attempt->user = user;
    return true;
}

/* With start=empty, typed text is a password and stays in PAM_AUTHTOK for the next module. */
static bool wanted(const struct attempt *attempt, struct fi_fault *fault)
{
    const char *typed = NULL;

    if (!attempt->settings.start_on_empty)
        return true;
    if (pam_get_authtok(attempt->pamh, PAM_AUTHTOK, &typed, NULL) != PAM_SUCCESS || typed == NULL)
        return fi_fail(fault, FI_CONVERSATION_FAILED);
    return typed[0] == '\0' || fi_fail(fault, FI_SKIPPED);
}

static void load_credentials(struct attempt *attempt, struct standing *standing)
{
    *standing = (struct standing){.damage = {.report = audit_damage, .context = attempt}};
    if (!fi_registry_name_valid(attempt->user, &standing->fault))
        return;
    /* Some name services match loosely; the file is named after the account itself. */
    const struct passwd *const account = pam_modutil_getpwnam(attempt->pamh, attempt->user);
    standing->loaded = account != NULL
                           ? fi_sources_load(&attempt->credentials, &attempt->settings,
                                             account->pw_name, &standing->damage, &standing->fault)
                           : fi_fail(&standing->fault, FI_UNKNOWN_USER);
}

static void explain_standing(const struct attempt *attempt, const struct standing *standing,
                             struct fi_fault *fault)
{
    if (standing->loaded)
        fi_registry_explain(&attempt->credentials, &standing->damage, fault);
    else
        *fault = standing->fault;
}

static bool judge(struct fi_verifier *verifier, const struct exchange *exchange,
                  struct fi_fault *fault)
{
    if (verifier->challenge.route == FI_ROUTE_WEB)
        return fi_verifier_finish_web(verifier, fi_web_answer_bytes(&exchange->web_answer),
                                      exchange->web_code.text, fault);
    return fi_verifier_finish(verifier, fi_span_of(exchange->answer), fault);
}

static int64_t seconds_allowed(const struct attempt *attempt)
{
    const struct fi_settings *const settings = &attempt->settings;

    return PROMPT_SECONDS + (attempt->route == FI_ROUTE_WEB
                                 ? settings->web_timeout
                                 : settings->wait + 2 * settings->timeout);
}

static bool run_exchange(struct attempt *attempt, const struct route *route,
                         struct fi_verifier *verifier, struct fi_fault *fault)
{
    struct exchange exchange = {.attempt = attempt,
                                .challenge = &verifier->challenge,
                                .credentials = verifier->credentials,
                                .prover.channel = -1};
    bool verified = false;

    if (!fi_challenge_describe(&verifier->challenge, attempt->user, attempt->caller.service_name,
                               attempt->caller.action, fault))
        return false;
    if (fi_route_is_long(attempt->route) &&
        !(command_gather(&verifier->challenge.command, attempt, fault) &&
          fi_challenge_fits(&verifier->challenge, fault)))
        return false;
    if (!fi_verifier_begin(verifier, fault))
        return false;
    if (route->exchange(&exchange, fault))
        verified = judge(verifier, &exchange, fault);
    fi_prover_end(&exchange.prover);
    fi_charge_settle(&exchange.web_charge, verified);
    return verified;
}

static bool challenge_and_verify(struct attempt *attempt, const struct route *route,
                                 const struct fi_credentials *credentials, struct fi_fault *fault)
{
    const struct fi_settings *const settings = &attempt->settings;
    struct fi_verifier verifier = {
        .challenge = {.purpose = FI_PURPOSE_LOGIN,
                      .route = attempt->route,
                      .verification_required = settings->verification_required},
        .credentials = credentials,
        .host_keys = &attempt->host_keys,
        .origin = settings->page.origin,
        .state_directory = FI_STATE_DIRECTORY,
        .asked_for_secret = keyring_prepare(attempt, credentials),
        .deadline = fi_deadline_in(1000 * seconds_allowed(attempt)),
    };
    const bool verified = run_exchange(attempt, route, &verifier, fault);

    attempt_note_key(attempt, verifier.credential);
    attempt->flags = verifier.flags;
    if (verifier.state_failed)
        pam_syslog(attempt->pamh, LOG_WARNING, "clone detection is weakened: %s",
                   verifier.state_fault.message);
    return verified;
}

static bool try_route(struct attempt *attempt, struct fi_fault *fault)
{
    const struct route *const route = route_table[attempt->route];
    struct fi_credentials usable = {0};
    bool verified = false;

    if (route == NULL)
        return fi_fail(fault, FI_NO_ROUTE);
    if (!route->open(attempt, fault))
        return false;
    if (!fi_credentials_select(&usable, &attempt->credentials, attempt->route, fault))
        goto out;
    if (usable.count == 0 && !route->public) {
        fi_failf(fault, FI_NO_ROUTE,
                 "no enrolled credential can serve route %s; see 'facein list --json'",
                 fi_route_name(attempt->route));
        goto out;
    }
    verified =
        job_take_turn(attempt, fault) && challenge_and_verify(attempt, route, &usable, fault);
out:
    fi_credentials_free(&usable);
    return verified;
}

/* How much a failure tells, if it leaves the next route worth trying; 0 if it ends the attempt. */
static int absence(enum fi_reason reason)
{
    switch (fi_reason_in_first_release(reason)) {
    case FI_NO_AGENT:
        return 1;
    case FI_NO_ROUTE:
        return 2;
    case FI_NO_KEY:
        return 3;
    case FI_SKIPPED:
    case FI_FOREIGN_KEY:
    case FI_NO_PERMISSION:
        return 4;
    case FI_RELAY_DOWN:
    case FI_NO_ANSWER:
    case FI_PHONE_BUSY:
        return 5;
    default:
        return 0;
    }
}

/* Whoever has given the password does not want a phone to ring, or a key to blink, first. */
static bool gave_password(const struct attempt *attempt)
{
    return attempt->answer.yields || attempt->answer.password == FI_PASSWORD_MATCHES;
}

static bool try_routes(struct attempt *attempt, struct fi_fault *fault)
{
    const struct fi_routes routes = caller_routes(attempt);
    enum fi_route telling = FI_ROUTE_NONE;

    fi_fail(fault, FI_NO_ROUTE);
    for (size_t i = 0; routes.order[i] != FI_ROUTE_NONE; i++) {
        struct fi_fault failure;

        attempt->route = routes.order[i];
        if (try_route(attempt, &failure))
            return true;
        audit_debug(attempt, fi_route_name(attempt->route), failure.message);
        const bool ends = absence(failure.reason) == 0 || gave_password(attempt);
        /* A stock client cannot follow the remedies of route agent. */
        const bool is_stock = attempt->route == FI_ROUTE_SSH_AGENT && telling == FI_ROUTE_AGENT &&
                              absence(fault->reason) <= absence(FI_NO_ROUTE);
        if (ends || i == 0 || is_stock || absence(failure.reason) > absence(fault->reason)) {
            *fault = failure;
            telling = attempt->route;
        }
        /* A public route that was skipped must not silence what a key then says. */
        if (ends && !route_table[attempt->route]->public)
            attempt->public_message = NULL;
        if (ends)
            break;
    }
    attempt->route = telling;
    return false;
}

static bool any_in_force(const struct fi_credentials *credentials)
{
    const uint32_t today = fi_date_today();

    for (size_t i = 0; i < credentials->count; i++) {
        if (!credentials->items[i].revoked && !fi_credential_expired(&credentials->items[i], today))
            return true;
    }
    return false;
}

bool authenticate(struct attempt *attempt, int argc, const char **argv, struct fi_fault *fault)
{
    struct fi_damage mistakes = {.report = audit_damage, .context = attempt};
    struct standing standing;

    if (!history_open(attempt, fault))
        return false;
    if (!job_enter(attempt, fault))
        return false;
    if (!fi_settings_load(&attempt->settings, attempt->caller.service_name, argv,
                          argc > 0 ? (size_t)argc : 0, &mistakes, fault))
        return false;
    if (!screen_adapt(attempt, fault))
        return false;
    if (!learn_user(attempt, fault))
        return false;
    if (history_is_settled(attempt))
        return fi_fail(fault, attempt->history->reason);
    if (!wanted(attempt, fault))
        return false;
    load_credentials(attempt, &standing);
    if (!screen_ask_first(attempt, fault))
        return false;
    if (try_routes(attempt, fault)) {
        screen_admit(attempt);
        return true;
    }
    /* A lack of keys is reported last, so that the prompts do not show who is enrolled. */
    if (!any_in_force(&attempt->credentials))
        explain_standing(attempt, &standing, fault);
    else if (fault->reason == FI_FOREIGN_KEY && standing.damage.outage.reason == FI_REGISTRY_DOWN)
        *fault = standing.damage.outage;
    return false;
}
