/* Answering a server's challenge, if the person at this machine agrees. */
#ifndef FACEIN_CLI_SSH_CONSENT_H
#define FACEIN_CLI_SSH_CONSENT_H

#include "common/channel/event.h"
#include "pam_facein/cli/ssh/session.h"

struct remote_request {
    enum fi_route channel;
    pid_t ssh; /* the process that the challenge came through */
    struct fi_span challenge;
    /* True once nobody is waiting for the answer. */
    bool (*abandoned)(void *context);
    void *context;
};

/* Tells the user of any failure that the server will not. */
FI_CHECKED bool consent_prove(const struct remote_request *remote, struct fi_event *proof,
                              struct fi_fault *fault);

#endif
