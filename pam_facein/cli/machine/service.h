/* The services that FaceIn can be enabled for, and how each stands. */
#ifndef FACEIN_CLI_MACHINE_SERVICE_H
#define FACEIN_CLI_MACHINE_SERVICE_H

#include "common/settings/settings.h"
#include "pam_facein/cli/stack/stack.h"

#define SERVICE_STACKS_MAX 2
#define SERVICES_MAX 16

enum service_kind {
    SERVICE_SUDO,
    SERVICE_ELEVATES, /* for administrators, as sudo is */
    SERVICE_LOGIN,    /* for every account, root too */
    SERVICE_SSHD,
    SERVICE_GREETER,
    SERVICE_LOCKER,
};

struct service {
    const char *name; /* as typed after 'facein enable' */
    const char *summary;
    enum service_kind kind;
    const char *stacks[SERVICE_STACKS_MAX + 1]; /* its PAM service names, ended by NULL */
    const char *program; /* shows that it is installed, if it ships no stack */
    const char *advice;  /* what the user must still do or know, or NULL */
};

/* Ended by a NULL name. */
extern const struct service known_services[];

/* By its own name or that of one of its stacks. Fails with the nearest name. */
FI_CHECKED bool service_named(const struct service **service, const char *name,
                              struct fi_fault *fault);
/* Adds a service to a list with room for SERVICES_MAX, unless it is there. */
FI_CHECKED bool service_list_add(const struct service **list, size_t *count, const char *name,
                                 struct fi_fault *fault);
bool service_installed(const struct service *service);
/* Whether it answers prompts with text typed beforehand. */
bool service_is_blind(const struct service *service);

/* What 'facein enable' is asked for, and records in the stack. */
struct service_mode {
    bool only;
    bool touch;
    bool empty_enter;
    bool replace_u2f;
};

struct service_state {
    bool installed;
    bool enabled; /* its stack reaches pam_facein.so, whoever put it there */
    bool managed; /* it holds lines from 'facein enable' */
    bool only;    /* enabled, and no password or SSH key file admits */
    bool touch;
    bool drifted; /* managed, and 'facein enable' with the same mode would now change a stack */
    bool takes_password;
    bool unconfirmed; /* sshd could not be asked, so this is what its stack alone says */
    bool holds_u2f;
    bool password_and_u2f;       /* both are needed */
    struct stack_rule u2f;       /* if holds_u2f */
    struct fi_path u2f_file;     /* likewise */
    struct service_mode mode;    /* if managed */
    struct fi_settings settings; /* the file's and the PAM line's together */
};

/* Needs no privilege, but only root learns what sshd's own settings add. */
FI_CHECKED bool service_state_read(struct service_state *state, const struct service *service,
                                   struct fi_fault *fault);

/* The settings that a pam_facein.so line with these arguments has for the service. */
FI_CHECKED bool service_settings(struct fi_settings *settings, const struct service *service,
                                 const char *arguments, struct fi_fault *fault);
/* Whether a login with these settings tries the route. If they name none, it is by_default. */
bool settings_try_route(const struct fi_settings *settings, enum fi_route route, bool by_default);

#endif
