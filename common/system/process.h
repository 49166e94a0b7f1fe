/* What /proc and the environment tell of a process. All of it is a hint that a user can forge. */
#ifndef FACEIN_SYSTEM_PROCESS_H
#define FACEIN_SYSTEM_PROCESS_H

#include <sys/types.h>

#include "common/base/text.h"

struct fi_process {
    char name[32];
    pid_t parent;
    uint64_t start; /* in clock ticks since boot; with the pid, it names one process for good */
};

FI_CHECKED bool fi_process_parse(struct fi_process *process, struct fi_span stat);
FI_CHECKED bool fi_process_read(struct fi_process *process, pid_t pid);
/* A process counts as its own descendant. */
bool fi_process_descends_from(pid_t pid, pid_t ancestor);
/* The start of /proc/PID/NAME; empty if it cannot be read. */
struct fi_span fi_process_file(pid_t pid, const char *name, char *buffer, size_t size);

/* A variable, not empty, that a process began with. With no room for it, only whether it did. */
bool fi_process_value(pid_t pid, const char *name, char *value, size_t size);
/* The same for the nearest that has it, of this session's processes from here upwards. */
bool fi_inherited_value(const char *name, char *value, size_t size);
/* Whether the process began with SSH_CONNECTION, or descends from a server such as sshd. */
bool fi_process_is_remote(pid_t pid);

/* Whether this process was started from a text console, with no desktop on top of it. */
bool fi_session_is_on_console(void);

/* Like getenv, which sudo redirects to the environment that it has built for the command. */
const char *fi_environment_value(const char *name);
/* Whether it is set and not empty. */
bool fi_environment_has(const char *name);
bool fi_session_has_display(void);
/*
 * Whether SSH_CONNECTION or an ancestor such as sshd shows that the user is elsewhere, for this
 * process or for the one at the far end of a socket on its standard input.
 */
bool fi_session_is_remote(void);

#endif
