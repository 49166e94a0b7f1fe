#include "pam_facein/cli/machine/routes.h"

#include "common/web/round.h"

#define RELAY "is open to relay"

static bool runs_here(const struct fi_service *service)
{
    return service->kind != FI_SERVICE_SSHD && !fi_service_serves_network(service->stacks[0]);
}

/* Logins come before any session, and polkit's helper clears its environment. */
static bool sees_an_agent(const struct fi_service *service)
{
    return service->runs_command || service->kind == FI_SERVICE_LOCKER ||
           (service->kind == FI_SERVICE_UNKNOWN && runs_here(service));
}

static bool runs_command(const struct fi_service *service)
{
    return service->runs_command;
}

/* sshd can run under a PAM service of any name. */
static bool may_be_sshd(const struct fi_service *service)
{
    return service->kind == FI_SERVICE_SSHD ||
           (service->kind == FI_SERVICE_UNKNOWN && runs_here(service));
}

static bool can_show_a_challenge(const struct fi_service *service)
{
    return service->prompts != FI_PROMPTS_BLIND;
}

static const struct route_traits table[FI_ROUTE_END] = {
    [FI_ROUTE_LOCAL] = {.serves = runs_here, .at_the_desk = true},
    [FI_ROUTE_WINDOW] = {.serves = runs_command},
    [FI_ROUTE_AGENT] = {.serves = sees_an_agent, .from_afar = true, .by_forwarding = true},
    [FI_ROUTE_SSH] = {.serves = may_be_sshd, .from_afar = true},
    [FI_ROUTE_PASTE] = {.serves = can_show_a_challenge,
                        .forfeits = RELAY,
                        .unrehearsed = "route paste needs a person at its prompt",
                        .at_the_desk = true,
                        .from_afar = true},
    [FI_ROUTE_SSH_AGENT] = {.serves = sees_an_agent,
                            .forfeits = RELAY,
                            .at_the_desk = true,
                            .from_afar = true,
                            .by_forwarding = true},
    [FI_ROUTE_WEB] = {.serves = fi_service_suits_phone,
                      .is_ready = fi_web_ready,
                      .forfeits = "trusts the page's host to show the true request, and "
                                  "you to read the host name in it",
                      .at_the_desk = true,
                      .from_afar = true},
};

const struct route_traits *route_traits(enum fi_route route)
{
    return &table[route < FI_ROUTE_END ? route : FI_ROUTE_NONE];
}

static bool can_serve(enum fi_route route, const struct fi_service *service)
{
    return route_traits(route)->serves != NULL && route_traits(route)->serves(service);
}

struct fi_routes routes_in_use(const struct fi_service *service, const struct fi_settings *settings)
{
    const struct fi_routes named = fi_service_routes(service, settings);
    struct fi_routes usable = {{FI_ROUTE_NONE}};
    size_t count = 0;

    for (const enum fi_route *route = named.order; *route != FI_ROUTE_NONE; route++) {
        if (can_serve(*route, service))
            usable.order[count++] = *route;
    }
    return usable;
}

bool route_is_in_use(const struct fi_service *service, const struct fi_settings *settings,
                     enum fi_route route)
{
    return fi_service_tries(service, settings, route) && can_serve(route, service);
}

bool routes_need_forwarding(const struct fi_service *service, const struct fi_settings *settings)
{
    for (enum fi_route route = FI_ROUTE_LOCAL; route < FI_ROUTE_END; route++) {
        if (route_traits(route)->by_forwarding && route_is_in_use(service, settings, route))
            return service->runs_command;
    }
    return false;
}

static struct routes_text routes_for(const struct fi_service *service)
{
    struct fi_settings all = {0};

    for (enum fi_route route = FI_ROUTE_LOCAL; route < FI_ROUTE_END; route++)
        all.routes.order[route - FI_ROUTE_LOCAL] = route;
    return routes_text(routes_in_use(service, &all));
}

bool routes_check(const struct fi_service *service, const struct fi_settings *settings,
                  struct fi_fault *fault)
{
    const struct fi_routes routes = routes_in_use(service, settings);

    if (routes.order[0] == FI_ROUTE_NONE)
        return fi_failf(fault, FI_BAD_SETTING,
                        "routes=%s leaves %s no way to reach a key; enable it with --routes and "
                        "one of %s",
                        routes_text(fi_service_routes(service, settings)).text, service->name,
                        routes_for(service).text);
    for (const enum fi_route *route = routes.order; *route != FI_ROUTE_NONE; route++) {
        const struct route_traits *const traits = route_traits(*route);

        if (traits->is_ready != NULL && !traits->is_ready(settings, fault))
            return fi_fail_at(fault, "%s cannot use the route %s", service->name,
                              fi_route_name(*route));
    }
    return true;
}

struct routes_text routes_text(struct fi_routes routes)
{
    struct routes_text result = {""};

    for (size_t i = 0; routes.order[i] != FI_ROUTE_NONE; i++)
        fi_append(result.text, sizeof result.text, "%s%s", i > 0 ? "," : "",
                  fi_route_name(routes.order[i]));
    return result;
}
