#include "common/settings/service.h"

#define UNTESTED                                                                                   \
    "FaceIn's own tests do not run this program; keep a root shell open while you try it."

/* clang-format off */
#define LOCAL {{FI_ROUTE_LOCAL}}
#define AGENT_THEN_LOCAL {{FI_ROUTE_AGENT, FI_ROUTE_LOCAL}}

const struct service known_services[] = {
    {"sudo", {"sudo", "sudo-i"}, SERVICE_SUDO, AGENT_THEN_LOCAL, FI_PROMPTS_SHOWN,
     .summary = "sudo and sudo -i", .runs_command = true},
    {"su", {"su", "su-l"}, SERVICE_LOGIN, AGENT_THEN_LOCAL, FI_PROMPTS_SHOWN,
     .summary = "su, with the key of the account switched to", .runs_command = true},
    {"login", {"login"}, SERVICE_LOGIN, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "login on a text console"},
    {"sshd", {"sshd"}, SERVICE_SSHD, {{FI_ROUTE_SSH}}, FI_PROMPTS_UNKNOWN,
     .summary = "SSH login, with 'facein ssh' as the client",
     .advice = "Keep this session open until 'facein ssh' has logged in from another."},
    {"polkit", {"polkit-1"}, SERVICE_ELEVATES, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "pkexec and the desktop's administrator prompts"},
    {"doas", {"doas"}, SERVICE_ELEVATES, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "doas", .runs_command = true, .advice = UNTESTED},
    {"vlock", {"vlock"}, SERVICE_LOCKER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "the console locker", .program = "vlock"},
    {"physlock", {"physlock"}, SERVICE_LOCKER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "the console locker", .advice = UNTESTED},
    {"i3lock", {"i3lock"}, SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the screen locker"},
    {"swaylock", {"swaylock"}, SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the screen locker", .answers_once = true},
    {"hyprlock", {"hyprlock"}, SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the screen locker", .advice = UNTESTED},
    {"xsecurelock", {"xsecurelock"}, SERVICE_LOCKER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "the screen locker", .program = "xsecurelock",
     .advice = "Start it with XSECURELOCK_PAM_SERVICE=xsecurelock, or it will not use this stack."},
    {"gdm", {"gdm-password"}, SERVICE_GREETER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "GNOME's login and lock screens", .advice = UNTESTED},
    {"sddm", {"sddm"}, SERVICE_GREETER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the SDDM login screen", .advice = UNTESTED},
    {"kde", {"kde"}, SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "KDE's lock screen", .program = "plasmashell", .advice = UNTESTED},
    {0},
};
/* clang-format on */

_Static_assert(FI_COUNT(known_services) - 1 <= SERVICES_MAX, "a request must hold every service");

const struct service *fi_service_named(const char *stack)
{
    static const struct service unknown = {.name = "", .routes = LOCAL};

    for (const struct service *service = known_services; service->name != NULL; service++) {
        for (const char *const *own = service->stacks; *own != NULL; own++) {
            if (fi_span_is_caseless(fi_span_of(stack), *own))
                return service;
        }
    }
    return &unknown;
}

struct fi_routes fi_service_routes(const struct service *service,
                                   const struct fi_settings *settings)
{
    return settings->routes.order[0] != FI_ROUTE_NONE ? settings->routes : service->routes;
}

static bool holds(struct fi_routes routes, enum fi_route route)
{
    for (const enum fi_route *held = routes.order; *held != FI_ROUTE_NONE; held++) {
        if (*held == route)
            return true;
    }
    return false;
}

bool fi_service_tries(const struct service *service, const struct fi_settings *settings,
                      enum fi_route route)
{
    return holds(fi_service_routes(service, settings), route);
}

bool fi_service_forwards(const struct service *service)
{
    return holds(service->routes, FI_ROUTE_AGENT);
}
