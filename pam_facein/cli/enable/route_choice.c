#include "pam_facein/cli/enable/route_choice.h"

#include <stdio.h>

#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/machine/sshd.h"
#include "pam_facein/cli/ui/command.h"

bool route_choice_read(struct routes_text *routes, const char *value, struct fi_fault *fault)
{
    struct fi_settings settings = {0};
    char setting[256] = "";

    *routes = (struct routes_text){""};
    if (fi_span_is_caseless(fi_span_trim(fi_span_of(value)), "default"))
        return true;
    if (!fi_append(setting, sizeof setting, "routes=%s", value))
        return fi_failf(fault, FI_BAD_INPUT, "the list of routes is too long; name each once");
    if (!fi_settings_apply(&settings, fi_span_of(setting), fault))
        return false;
    *routes = routes_text(settings.routes);
    return true;
}

static void report_blind_spots(const struct fi_service *service, struct fi_routes routes)
{
    bool at_the_desk = false;
    bool from_afar = false;

    for (const enum fi_route *route = routes.order; *route != FI_ROUTE_NONE; route++) {
        at_the_desk |= route_traits(*route)->at_the_desk;
        from_afar |= route_traits(*route)->from_afar;
    }
    if (!at_the_desk && service->kind != FI_SERVICE_SSHD)
        cli_warn("warning: with these routes, %s admits nobody at this machine's own console; add "
                 "local if you may need it there",
                 service->name);
    if (!from_afar && service->runs_command && sshd_may_serve())
        cli_warn("warning: with these routes, %s admits nobody over SSH; add agent if you may need "
                 "it there",
                 service->name);
}

void route_choice_describe(const struct stack_plan *plan, const struct fi_settings *settings)
{
    const struct fi_service *const service = plan->service;
    const struct fi_routes routes = routes_in_use(service, settings);

    if (settings->routes.order[0] == FI_ROUTE_NONE)
        return;
    printf("  It looks for the key by these routes, in order: %s.\n", routes_text(routes).text);
    if (route_is_in_use(service, &(struct fi_settings){0}, FI_ROUTE_WINDOW) &&
        !route_is_in_use(service, settings, FI_ROUTE_WINDOW))
        puts("  That leaves out the route window, so 'facein window' shows none of its requests.");
    if (plan->mode.only)
        report_blind_spots(service, routes);
}

enum fi_route route_choice_drops(const struct fi_service *service,
                                 const struct fi_settings *settings)
{
    struct service_state now;
    struct fi_fault ignored;

    if (!service_state_read(&now, service, &ignored) || !now.enabled)
        return FI_ROUTE_NONE;
    const struct fi_routes routes = routes_in_use(service, &now.settings);
    const enum fi_route *route = routes.order;
    while (*route != FI_ROUTE_NONE && fi_service_tries(service, settings, *route))
        route++;
    return *route;
}
