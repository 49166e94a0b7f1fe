/*
 * Running a program whose exit status matters, from inside somebody else's process.
 *
 * The host may ignore SIGCHLD or reap every child, and a module must not change that. So a forked
 * supervisor is the program's parent, and sends the status over a socket. It kills the program's
 * process group when the program ends, when the time is up, and when the host hangs up or dies.
 */
#ifndef FACEIN_SYSTEM_SUPERVISOR_H
#define FACEIN_SYSTEM_SUPERVISOR_H

#include "common/system/child.h"

struct fi_launch {
    char *const *arguments; /* the first is the program's path */
    char *const *environment;
    bool from_root; /* one of our user ids is 0, so the caller's groups and limits can be shed */
    uid_t uid;
    gid_t gid;
    int lifetime_ms;
};

struct fi_supervised {
    struct fi_child supervisor; /* its channel becomes readable when the program has ended */
    int output;                 /* the program's stdout and stderr; reading never blocks */
    int errors;
};

FI_CHECKED bool fi_supervised_start(struct fi_supervised *program, const struct fi_launch *launch,
                                    struct fi_fault *fault);
/* Once the channel is readable: whether the program ran and exited with status 0. */
FI_CHECKED bool fi_supervised_succeeded(const struct fi_supervised *program,
                                        struct fi_fault *fault);
void fi_supervised_end(struct fi_supervised *program, int grace_milliseconds);

#endif
