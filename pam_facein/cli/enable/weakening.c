#include "pam_facein/cli/enable/weakening.h"

#include <unistd.h>

#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/enable/sk_login.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/ui/command.h"

static bool drops_only(const struct stack_plan *plan)
{
    struct marks recorded;
    struct fi_fault ignored;

    return plan_recorded(&recorded, plan->service, &ignored) && recorded.mode.only &&
           !plan->mode.only;
}

bool weakening_restores_password(const struct stack_plan *plan)
{
    return drops_only(plan) && !plan->no_password && !plan->u2f_was_needed;
}

/* With no settings from before, the service is newly enabled. */
static void report_routes(const struct fi_service *service, const struct fi_settings *before,
                          const struct fi_settings *after)
{
    const struct fi_routes routes = routes_in_use(service, after);

    for (const enum fi_route *route = routes.order; *route != FI_ROUTE_NONE; route++) {
        const char *const forfeits = route_traits(*route)->forfeits;

        if (forfeits != NULL && (before == NULL || !fi_service_tries(service, before, *route)))
            cli_warn("warning: %s gains the route %s, which %s", service->name,
                     fi_route_name(*route), forfeits);
    }
}

void weakening_report(const struct stack_plan *plan, const struct fi_settings *settings,
                      bool keep_sudo_cache)
{
    const struct fi_service *const service = plan->service;
    struct service_state now;
    struct fi_fault ignored;

    if (weakening_restores_password(plan))
        cli_warn("warning: %s now takes only the key, and the password comes back; add --only to "
                 "keep it out",
                 service->name);
    if (drops_only(plan) && service->kind == FI_SERVICE_SSHD)
        cli_warn("warning: sshd now takes only the key, and SSH key files come back; add --only "
                 "to keep them out");
    if (service->kind == FI_SERVICE_SSHD && sshd_was_open_to_sk() && !plan->mode.allow_sk)
        sk_login_report_end();
    if (plan->refresh)
        return;
    const bool enabled = service_state_read(&now, service, &ignored) && now.enabled;
    report_routes(service, enabled ? &now.settings : NULL, settings);
    if (!enabled)
        return;
    if (!now.touch && !settings->verification_required)
        cli_warn("warning: %s now needs the PIN or a fingerprint, and would take a mere touch",
                 service->name);
    if (service->kind == FI_SERVICE_SUDO && keep_sudo_cache &&
        access(SUDOERS_DROP_IN_DIRECTORY "/" SUDOERS_DROP_IN_NAME, F_OK) == 0)
        cli_warn("warning: sudo now asks every time, and its cache comes back");
}
