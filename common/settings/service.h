/* What is known of the programs behind PAM service names; see pam_facein(8), facein-enable(1). */
#ifndef FACEIN_SETTINGS_SERVICE_H
#define FACEIN_SETTINGS_SERVICE_H

#include "common/settings/settings.h"

#define FI_SERVICE_STACKS_MAX 2
#define FI_SERVICES_MAX 100 /* on one machine, listed or not */

enum fi_service_kind {
    FI_SERVICE_UNKNOWN,
    FI_SERVICE_SUDO,     /* retries by itself, and always passes PAM_SILENT */
    FI_SERVICE_ELEVATES, /* for administrators, as sudo is */
    FI_SERVICE_LOGIN,    /* for every account, root too */
    FI_SERVICE_SSHD,
    FI_SERVICE_GREETER,
    FI_SERVICE_LOCKER,
};

struct fi_service {
    const char *name; /* as typed after 'facein enable' */
    /* Its PAM service names, ended by NULL. The first one's settings apply to the others too. */
    const char *stacks[FI_SERVICE_STACKS_MAX + 1];
    enum fi_service_kind kind;
    struct fi_routes routes; /* unless routes= names others */
    /* Where this is unknown, a hand-written line acts as in an unlisted service, and 'facein
     * enable' takes a greeter or locker to be blind unless it shows_prompts. */
    enum fi_prompts prompts;
    const char *summary;
    bool answers_once;   /* may fail any prompt after the first, as swaylock 1.8.6 does */
    bool shows_prompts;  /* and so gets prompts=shown */
    bool starts_early;   /* calls PAM before anybody is there, and so gets start=ask */
    bool holds_cues;     /* after a message that follows its last prompt, it wants a click */
    bool halts_at_cues;  /* until each message is acknowledged, so start=ask sends none */
    bool shuns_cues;     /* takes any message for the start of a password change, as SDDM does */
    bool drops_groups;   /* and so cannot open a key through one */
    bool runs_command;   /* its command line says what is being approved */
    const char *program; /* shows that it is installed, if it ships no stack */
    const char *advice;  /* what the user must still do or know, or NULL */
};

/* The table ends with a NULL name. */
extern const struct fi_service fi_known_services[];

/* Looks up a PAM service name. An unknown one gets cautious defaults, never NULL. */
const struct fi_service *fi_service_named(const char *stack);
/* Whether the name is that of a network server, which may name no remote host or localhost. */
bool fi_service_serves_network(const char *stack);
/* The routes that a login tries. */
struct fi_routes fi_service_routes(const struct fi_service *service,
                                   const struct fi_settings *settings);
bool fi_service_tries(const struct fi_service *service, const struct fi_settings *settings,
                      enum fi_route route);
/* Whether it is the console's login or a login screen. */
bool fi_service_starts_local_session(const struct fi_service *service);
/* Route web is for programs that run as root and can show a link: no screens, and not polkit. */
bool fi_service_suits_phone(const struct fi_service *service);
/* Whether the service asks a forwarded agent by default. */
bool fi_service_forwards(const struct fi_service *service);

#endif
