/*
 * Starting and ending a helper program, safely even inside somebody else's process.
 *
 * The host may ignore SIGCHLD or reap every child, and a module must not change that. So a forked
 * supervisor is the program's parent, and sends the status over a socket. It kills the program's
 * process group when the program ends, when the time is up, and when the host hangs up or dies.
 */
#ifndef FACEIN_SYSTEM_SUPERVISOR_H
#define FACEIN_SYSTEM_SUPERVISOR_H

#include "common/system/child.h"

enum fi_streams {
    FI_ERRORS_APART,
    FI_ERRORS_IN_OUTPUT,
    FI_ERRORS_SHOWN, /* on our own stderr */
    FI_DIALOGUE,     /* the output's socket is the program's input too, and errors are dropped */
};

struct fi_launch {
    /* execve, or execvpe to search PATH */
    int (*exec)(const char *program, char *const *arguments, char *const *environment);
    const char *const *arguments; /* the first names the program */
    char *const *environment;
    enum fi_streams streams; /* but for a dialogue, the program has no input */
    uint16_t seconds;        /* 0 if it may take as long as a person likes */
    /* The program shares our terminal, directory and identity, and the fields below are unused. */
    bool attached;
    bool from_root; /* one of our user ids is 0, so the caller's groups and limits can be shed */
    uid_t uid;
    gid_t gid;
};

struct fi_ending {
    enum {
        FI_NOT_KNOWN,
        FI_NOT_EXECUTED,
        FI_TOO_LATE,
        FI_KILLED,
        FI_EXITED
    } kind;
    int value; /* the signal if killed, the status if exited, or else errno */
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
                                        struct fi_ending *ending, struct fi_fault *fault);
void fi_supervised_end(struct fi_supervised *program);

#endif
