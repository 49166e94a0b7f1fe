/* How a service stands, judged by what its stacks do and not by what was asked for. */
#ifndef FACEIN_CLI_ENABLE_STATE_H
#define FACEIN_CLI_ENABLE_STATE_H

#include "pam_facein/cli/machine/service.h"
#include "pam_facein/cli/stack/marks.h"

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
    char barring_module[256];    /* if managed; as in a stack_plan */
    struct service_mode mode;    /* if managed */
    struct fi_settings settings; /* the file's and the PAM line's together */
};

/* Needs no privilege, but only root learns what sshd's own settings add. */
FI_CHECKED bool service_state_read(struct service_state *state, const struct fi_service *service,
                                   struct fi_fault *fault);

/* The settings that a pam_facein.so line with these arguments has for the service. */
FI_CHECKED bool service_settings(struct fi_settings *settings, const struct fi_service *service,
                                 const char *arguments, struct fi_fault *fault);

#endif
