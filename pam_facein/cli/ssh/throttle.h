/* One request at a time in a session, and a growing pause after each that the user let fail. */
#ifndef FACEIN_CLI_SSH_THROTTLE_H
#define FACEIN_CLI_SSH_THROTTLE_H

#include "common/base/reason.h"

struct throttle {
    int lock;
    struct {
        int64_t paused_until;
        uint32_t failures;
        enum fi_reason last;
    } history;
};

/* Fails at once rather than queue: the touch meant for one request could go to the next. */
FI_CHECKED bool throttle_enter(struct throttle *throttle, struct fi_fault *fault);
/* True if the outcome is worth telling: the user saw the request, or it differs from the last. */
bool throttle_leave(struct throttle *throttle, enum fi_reason outcome, bool disturbed_user);

#endif
