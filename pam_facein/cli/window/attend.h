/* One request, attended to by a process of its own, which asks the person and runs the prover. */
#ifndef FACEIN_CLI_WINDOW_ATTEND_H
#define FACEIN_CLI_WINDOW_ATTEND_H

#include "pam_facein/cli/window/memory.h"

/* What that process tells the listening one, a packet each. */
struct report {
    enum {
        REPORT_RECALL, /* device; the reply is a struct fi_pin */
        REPORT_END,    /* outcome, disturbed; pin, if one was typed and the key took it */
    } kind;
    char device[DEVICE_PATH_SIZE];
    struct fi_pin pin;
    enum fi_reason outcome;
    bool disturbed;
};

struct visit {
    int socket;
    pid_t caller;
    size_t waiting;
    const char *askpass;
};

/* Reports on FI_CHANNEL_FD. */
_Noreturn void attend(const struct visit *visit);

#endif
