#include "common/settings/service.h"

#include <string.h>

#define UNTESTED                                                                                   \
    "FaceIn's own tests do not run this program; keep a root shell open while you try it."

/* clang-format off */
#define LOCAL {{FI_ROUTE_LOCAL}}
#define WINDOW_THEN_LOCAL {{FI_ROUTE_WINDOW, FI_ROUTE_LOCAL}}
#define AGENT_FIRST {{FI_ROUTE_AGENT, FI_ROUTE_WINDOW, FI_ROUTE_LOCAL}}

const struct fi_service fi_known_services[] = {
    {"sudo", {"sudo", "sudo-i"}, FI_SERVICE_SUDO, AGENT_FIRST, FI_PROMPTS_SHOWN,
     .summary = "sudo and sudo -i", .runs_command = true},
    {"su", {"su", "su-l"}, FI_SERVICE_LOGIN, AGENT_FIRST, FI_PROMPTS_SHOWN,
     .summary = "su, with the key of the account switched to", .runs_command = true},
    {"login", {"login"}, FI_SERVICE_LOGIN, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "login on a text console"},
    {"sshd", {"sshd"}, FI_SERVICE_SSHD, {{FI_ROUTE_SSH}}, FI_PROMPTS_UNKNOWN,
     .summary = "SSH login, with 'facein ssh' as the client",
     .advice = "Keep this session open until you have logged in from another."},
    {"polkit", {"polkit-1"}, FI_SERVICE_ELEVATES, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "pkexec and the desktop's administrator prompts"},
    {"doas", {"doas"}, FI_SERVICE_ELEVATES, WINDOW_THEN_LOCAL, FI_PROMPTS_SHOWN,
     .summary = "doas", .runs_command = true},
    {"vlock", {"vlock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "the console locker", .program = "vlock"},
    {"physlock", {"physlock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "the console locker", .advice = UNTESTED},
    {"i3lock", {"i3lock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the screen locker"},
    {"swaylock", {"swaylock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the screen locker", .answers_once = true},
    {"hyprlock", {"hyprlock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the screen locker", .advice = UNTESTED},
    {"xsecurelock", {"xsecurelock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "the screen locker", .program = "xsecurelock",
     .advice = "Start it with XSECURELOCK_PAM_SERVICE=xsecurelock, or it will not use this stack."},
    {"xscreensaver", {"xscreensaver"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "the screen locker", .starts_early = true, .halts_at_cues = true,
     .drops_groups = true,
     .advice = "It drops your groups: the key must be yours to open as the user at the seat."},
    {"gtklock", {"gtklock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "the screen locker", .advice = UNTESTED},
    {"waylock", {"waylock"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "the screen locker", .advice = UNTESTED},
    {"cinnamon-screensaver", {"cinnamon-screensaver"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "Cinnamon's lock screen", .starts_early = true, .advice = UNTESTED},
    {"mate-screensaver", {"mate-screensaver"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "MATE's lock screen", .starts_early = true, .advice = UNTESTED},
    {"xfce4-screensaver", {"xfce4-screensaver"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "Xfce's lock screen", .starts_early = true, .advice = UNTESTED},
    {"gdm", {"gdm-password"}, FI_SERVICE_GREETER, LOCAL, FI_PROMPTS_SHOWN,
     .summary = "GNOME's login and lock screens", .advice = UNTESTED},
    {"sddm", {"sddm"}, FI_SERVICE_GREETER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "the SDDM login screen", .shuns_cues = true},
    {"plasmalogin", {"plasmalogin"}, FI_SERVICE_GREETER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "KDE's login screen", .shuns_cues = true, .advice = UNTESTED},
    {"lightdm", {"lightdm"}, FI_SERVICE_GREETER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "the LightDM login screen", .starts_early = true, .holds_cues = true},
    {"lxdm", {"lxdm"}, FI_SERVICE_GREETER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "the LXDM login screen", .advice = UNTESTED},
    {"greetd", {"greetd"}, FI_SERVICE_GREETER, LOCAL, FI_PROMPTS_UNKNOWN,
     .summary = "the greetd login screen", .shows_prompts = true},
    {"kde", {"kde"}, FI_SERVICE_LOCKER, LOCAL, FI_PROMPTS_BLIND,
     .summary = "KDE's lock screen", .program = "plasmashell", .starts_early = true},
    {0},
};
/* clang-format on */

_Static_assert(FI_COUNT(fi_known_services) - 1 <= FI_SERVICES_MAX,
               "a request must hold every service");

const struct fi_service *fi_service_named(const char *stack)
{
    static const struct fi_service unknown = {.name = "", .routes = LOCAL};

    for (const struct fi_service *service = fi_known_services; service->name != NULL; service++) {
        for (const char *const *own = service->stacks; *own != NULL; own++) {
            if (fi_span_is_caseless(fi_span_of(stack), *own))
                return service;
        }
    }
    return &unknown;
}

/* A name also stands for those that add a suffix, such as xrdp-sesman and smtp.postfix. */
bool fi_service_serves_network(const char *stack)
{
    struct fi_span servers = fi_span_of(
        "xrdp vnc vncserver vncsession tigervnc turbovnc realvnc kasmvnc wayvnc x11vnc nx nxserver "
        "dcv xpra chrome-remote-desktop gnome-remote-desktop weston-remote-access guacamole "
        "cockpit webmin usermin proxmox-ve-auth openmediavault jupyterhub rstudio "
        "apache apache2 httpd nginx lighttpd php pwauth squid cups "
        "ftp ftpd vsftpd proftpd pure-ftpd samba netatalk "
        "dovecot imap imaps pop pop3 smtp sieve exim exim4 postfix cyrus xmpp ejabberd prosody "
        "openvpn ocserv ppp radiusd freeradius strongswan pluto "
        "postgresql pgbouncer mysql mysqld mariadb mongodb "
        "remote rlogin rsh rexec telnet telnetd");
    struct fi_span server;

    while (fi_span_word(&servers, &server)) {
        if (strncmp(stack, server.text, server.length) == 0 &&
            strchr("-._", stack[server.length]) != NULL)
            return true;
    }
    return false;
}

struct fi_routes fi_service_routes(const struct fi_service *service,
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

bool fi_service_tries(const struct fi_service *service, const struct fi_settings *settings,
                      enum fi_route route)
{
    return holds(fi_service_routes(service, settings), route);
}

bool fi_service_starts_local_session(const struct fi_service *service)
{
    return service->kind == FI_SERVICE_GREETER || strcmp(service->name, "login") == 0;
}

bool fi_service_suits_phone(const struct fi_service *service)
{
    return service->kind != FI_SERVICE_LOCKER && service->kind != FI_SERVICE_GREETER &&
           (service->kind != FI_SERVICE_ELEVATES || service->runs_command);
}

bool fi_service_forwards(const struct fi_service *service)
{
    return holds(service->routes, FI_ROUTE_AGENT);
}
