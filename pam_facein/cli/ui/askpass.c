#include "pam_facein/cli/ui/askpass.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/escape.h"

#define POLL_MS 50
#define NOT_STARTED 127

static _Noreturn void become(const struct askpass *askpass, const char *prompt, int output)
{
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    /* Our own standard input may be carrying git's or rsync's data. */
    if (prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(nothing, STDIN_FILENO) >= 0 &&
        (askpass->confirm ? setenv("SSH_ASKPASS_PROMPT", "confirm", 1)
                          : unsetenv("SSH_ASKPASS_PROMPT")) == 0)
        execlp(askpass->program, askpass->program, prompt, (char *)NULL);
    _exit(NOT_STARTED);
}

/* False if cancelled. */
static bool collect(const struct askpass *askpass, int fd, char *reply, size_t size)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    size_t length = 0;
    bool line_ended = false;
    char c;

    while (askpass->cancelled == NULL || !askpass->cancelled(askpass->context)) {
        if (poll(&watch, 1, POLL_MS) <= 0)
            continue;
        if (read(fd, &c, 1) != 1)
            return true;
        line_ended = line_ended || c == '\n' || c == '\r';
        if (!line_ended && length + 1 < size)
            reply[length++] = c;
    }
    return false;
}

bool askpass_run(const struct askpass *askpass, const char *prompt, char *reply, size_t size,
                 struct fi_fault *fault)
{
    int ends[2];
    int status = 0;

    memset(reply, 0, size);
    if (pipe2(ends, O_CLOEXEC) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot make a pipe");
    const pid_t pid = fork();
    if (pid == 0)
        become(askpass, prompt, ends[1]);
    close(ends[1]);
    const bool finished = pid > 0 && collect(askpass, ends[0], reply, size);
    close(ends[0]);
    if (pid < 0)
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot start a process");
    if (!finished)
        kill(pid, SIGTERM);
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    if (!finished)
        return fi_fail(fault, FI_CANCELLED);
    if (WIFEXITED(status) && WEXITSTATUS(status) == NOT_STARTED)
        return fi_failf(fault, FI_CONVERSATION_FAILED, "cannot run %s; check SSH_ASKPASS",
                        fi_shown(askpass->program).text);
    return (WIFEXITED(status) && WEXITSTATUS(status) == 0) ||
           fi_failf(fault, FI_REFUSED, "the request was refused");
}
