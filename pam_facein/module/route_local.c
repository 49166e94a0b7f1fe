/* Route local: a key plugged into this machine. */
#include "common/system/forwarding.h"
#include "pam_facein/module/routes.h"

static bool open_local(const struct attempt *attempt, struct fi_fault *fault)
{
    /* A key that turned up now would blink with nothing shown. */
    if (attempt->window_found_no_key)
        return fi_fail(fault, FI_NO_ROUTE);
    if (fi_service_forwards(attempt->caller.service) && fi_seat_lacks_agent(&attempt->caller.seat))
        return fi_forwarding_explain(fault, FI_NO_ROUTE);
    if (caller_is_remote(attempt))
        return fi_failf(fault, FI_NO_ROUTE,
                        "this session is remote, so a key plugged into this machine is not asked%s",
                        fi_service_forwards(attempt->caller.service) ? "; connect with 'facein ssh'"
                                                                     : "");
    if (attempt->job != NULL && caller_sight(attempt) == SIGHT_UNSURE && terminal_has_closed())
        return fi_failf(fault, FI_NO_ROUTE, "the terminal has closed, so the key is not asked");
    return !attempt->caller.mute || attempt->settings.quiet ||
           fi_failf(fault, FI_NO_ROUTE, "sudo-rs has no terminal on which to ask for the key");
}

static bool exchange_local(struct exchange *exchange, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;

    if (!attempt->settings.verification_required && pin_finds_password_first(attempt, fault))
        return false;
    return exchange_with_prover(exchange, FI_OPERATION_PROVE, "", fault);
}

const struct route route_local = {.open = open_local, .exchange = exchange_local};
