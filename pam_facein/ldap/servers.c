/*
 * Failing over. Each server is asked by a process of its own that a timer kills, because libldap's
 * timeouts do not cover name resolution or every step of a TLS handshake.
 */
#include "pam_facein/ldap/lookup.h"

#include <signal.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/formats/credential_line.h"
#include "common/system/atomic_file.h"

static bool write_lines(int fd, const struct fi_credentials *list)
{
    for (size_t i = 0; i < list->count; i++) {
        char line[FI_CREDENTIAL_LINE_SIZE];

        if (!fi_credential_format(&list->items[i], line) || !fi_write_all(fd, fi_span_of(line)) ||
            !fi_write_all(fd, fi_span_of("\n")))
            return false;
    }
    return true;
}

/* Writes the credential lines, or else what went wrong, and exits with the verdict. */
static _Noreturn void ask_and_exit(const struct lookup *lookup, const char *uri, int milliseconds,
                                   int fd)
{
    const struct itimerval timer = {.it_value = {milliseconds / 1000, milliseconds % 1000 * 1000L}};
    struct fi_credentials list = {0};
    struct fi_fault fault = {0};

    if (setitimer(ITIMER_REAL, &timer, NULL) != 0)
        _exit(1);
    const enum verdict verdict = search_server(lookup, uri, &list, &fault);
    const bool told =
        verdict == ANSWERED ? write_lines(fd, &list) : fi_write_all(fd, fi_span_of(fault.message));
    _exit(told ? (int)verdict : 1);
}

static enum verdict judge(int status, const struct fi_file *told, struct fi_fault *fault)
{
    if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM) {
        fi_failf(fault, FI_REGISTRY_DOWN, "no answer in time");
        return UNREACHABLE;
    }
    if (!WIFEXITED(status) || WEXITSTATUS(status) < ANSWERED || WEXITSTATUS(status) > UNREACHABLE) {
        fi_failf(fault, FI_SYSTEM_ERROR, "the process that asked it failed");
        return REFUSED;
    }
    fi_failf(fault, FI_REGISTRY_DOWN, "%s", fi_file_span(told).text);
    return (enum verdict)WEXITSTATUS(status);
}

static enum verdict ask(const struct lookup *lookup, const char *uri, int milliseconds,
                        struct fi_file *told, struct fi_fault *fault)
{
    int ends[2], status = 0;

    /* This is a socket, since any process of the same user could write to a pipe via /proc. */
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) {
        fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot make a socket");
        return REFUSED;
    }
    const pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        ask_and_exit(lookup, uri, milliseconds, ends[1]);
    }
    bool ok = pid > 0 || fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot fork");
    close(ends[1]);
    ok = ok && fi_file_read(told, ends[0], "the answer", FI_CREDENTIAL_FILE_MAX, fault);
    close(ends[0]);
    if (pid > 0 && waitpid(pid, &status, 0) != pid)
        ok = fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot wait");
    return ok ? judge(status, told, fault) : REFUSED;
}

enum verdict servers_ask(const struct lookup *lookup, struct fi_file *lines, struct fi_fault *fault)
{
    const struct configuration *const configuration = &lookup->configuration;
    const int total = 1000 * (int)configuration->timeout;
    const int64_t deadline = fi_deadline_in(total);
    enum verdict overall = UNREACHABLE;

    *lines = (struct fi_file){0};
    for (size_t i = 0; i < configuration->server_count; i++) {
        /* Each server gets an equal share of the time left; a timer of 0 would never ring. */
        const int share =
            1 + fi_deadline_left(deadline, total) / (int)(configuration->server_count - i);
        struct fi_fault cause;
        const enum verdict verdict = ask(lookup, configuration->servers[i], share, lines, &cause);

        if (verdict == ANSWERED)
            return ANSWERED;
        fi_file_free(lines);
        fi_fail_at(&cause, "%s", fi_shown(configuration->servers[i]).text);
        if (verdict != UNREACHABLE || overall == UNREACHABLE) {
            overall = verdict;
            *fault = cause;
        }
        if (verdict == UNUSABLE)
            break;
        if (configuration->server_count > 1)
            remark(cause.message);
    }
    return overall;
}
