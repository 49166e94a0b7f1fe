/* What 'enable' and 'doctor' must know of each route. A new route is one row in routes.c. */
#ifndef FACEIN_CLI_MACHINE_ROUTES_H
#define FACEIN_CLI_MACHINE_ROUTES_H

#include "common/settings/service.h"

struct route_traits {
    /* Whether it can lead this service to a key. NULL: the route has no row, and serves none. */
    bool (*serves)(const struct fi_service *service);
    /* Fails, with the remedy, if something that it needs is not set up. NULL: it needs nothing. */
    bool (*is_ready)(const struct fi_settings *settings, struct fi_fault *fault);
    const char *forfeits;    /* a promise that it gives up: completes "the route, which ..." */
    const char *unrehearsed; /* why the rehearsal cannot drive it, or NULL */
    bool at_the_desk;        /* it reaches a key for somebody at this machine */
    bool from_afar;          /* and for somebody in an SSH session */
    bool by_forwarding;      /* through the socket that sshd makes for an agent */
};

const struct route_traits *route_traits(enum fi_route route);

/* Those of the service's routes that can lead it to a key, in order. */
struct fi_routes routes_in_use(const struct fi_service *service,
                               const struct fi_settings *settings);
bool route_is_in_use(const struct fi_service *service, const struct fi_settings *settings,
                     enum fi_route route);
/* Whether the service runs a command for a session, and asks that session's forwarded agent. */
bool routes_need_forwarding(const struct fi_service *service, const struct fi_settings *settings);
/* Fails if no route can serve the service, or one is not ready. */
FI_CHECKED bool routes_check(const struct fi_service *service, const struct fi_settings *settings,
                             struct fi_fault *fault);

/* As the value of routes=. */
struct routes_text {
    char text[FI_ROUTE_END * 16];
};

struct routes_text routes_text(struct fi_routes routes);

#endif
