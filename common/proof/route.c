#include "common/proof/route.h"

static const char *const names[FI_ROUTE_END] = {
    [FI_ROUTE_NONE] = "none", [FI_ROUTE_LOCAL] = "local",   [FI_ROUTE_AGENT] = "agent",
    [FI_ROUTE_SSH] = "ssh",   [FI_ROUTE_PASTE] = "paste",   [FI_ROUTE_SSH_AGENT] = "ssh-agent",
    [FI_ROUTE_WEB] = "web",   [FI_ROUTE_WINDOW] = "window",
};

const char *fi_route_name(enum fi_route route)
{
    return names[route < FI_ROUTE_END ? route : FI_ROUTE_NONE];
}

enum fi_route fi_route_named(struct fi_span name)
{
    for (enum fi_route route = FI_ROUTE_LOCAL; route < FI_ROUTE_END; route++) {
        if (fi_span_is_caseless(name, names[route]))
            return route;
    }
    return FI_ROUTE_NONE;
}

bool fi_route_is_bound(enum fi_route route)
{
    return route == FI_ROUTE_AGENT || route == FI_ROUTE_SSH;
}

bool fi_route_is_long(enum fi_route route)
{
    return route == FI_ROUTE_WEB || route == FI_ROUTE_WINDOW;
}

enum fi_route fi_route_listed_as(enum fi_route route)
{
    return route == FI_ROUTE_WINDOW ? FI_ROUTE_LOCAL : route;
}
