/* What a worker that a key had taken over could and could not do. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "pam_facein/prover/sandbox.h"
#include "support/files.h"

#define USER 1000

static const uint64_t alarm_only = 1U << (SIGALRM - 1);

/* Each is harmless, and outside the sandbox either works or fails with another error than EPERM. */
static const struct call {
    const char *name;
    long number;
    intptr_t arguments[4];
} calls[] = {
    {"openat", SYS_openat, {AT_FDCWD, (intptr_t) "/etc/passwd", O_RDONLY}},
    {"socket", SYS_socket, {AF_UNIX, SOCK_STREAM}},
    {"inet socket", SYS_socket, {AF_INET, SOCK_STREAM}},
    {"connect", SYS_connect, {-1}},
    {"recvmsg", SYS_recvmsg, {-1}},
    {"execve", SYS_execve, {(intptr_t) "/absent"}},
    {"clone", SYS_clone, {-1}},
    {"ioctl", SYS_ioctl, {-1}},
    {"kill", SYS_kill, {0, 0}},
    {"prctl", SYS_prctl, {PR_SET_DUMPABLE, 1}},
    {"unlinkat", SYS_unlinkat, {AT_FDCWD, (intptr_t) "/absent"}},
    {"setitimer", SYS_setitimer, {0}},
    {"rt_sigaction", SYS_rt_sigaction, {SIGALRM, 0, 0, sizeof alarm_only}},
    {"rt_sigprocmask",
     SYS_rt_sigprocmask,
     {SIG_BLOCK, (intptr_t)&alarm_only, 0, sizeof alarm_only}},
};

static bool is_refused(const struct call *call, bool confined)
{
    const intptr_t *const arguments = call->arguments;
    const pid_t child = fork();
    int status;

    if (child == 0) {
        if (confined && !sandbox_enter())
            _exit(2);
        const long result =
            syscall(call->number, arguments[0], arguments[1], arguments[2], arguments[3]);
        syscall(SYS_exit_group, result < 0 && errno == EPERM);
    }
    ck_assert(waitpid(child, &status, 0) == child && WIFEXITED(status) && WEXITSTATUS(status) < 2);
    return WEXITSTATUS(status) == 1;
}

TEST_ROWS(only_the_sandbox_refuses, FI_COUNT(calls))
{
    ck_assert_msg(!is_refused(&calls[row], false), "%s is refused anyway", calls[row].name);
    ck_assert_msg(is_refused(&calls[row], true), "%s is allowed", calls[row].name);
}

static const struct caller {
    uid_t real, effective;
    gid_t effective_group;
    const char *ids;
} callers[] = {
    {0, 0, 0, "65534\t65534\t65534\t65534"},
    {USER, 0, USER, "65534\t65534\t65534\t65534"},
    {0, USER, USER, "65534\t65534\t65534\t65534"},
    {USER, USER, 42, "1000\t1000\t1000\t1000"},
    /* No id changes, so the kernel would leave this one dumpable. */
    {USER, USER, USER, "1000\t1000\t1000\t1000"},
};

static _Noreturn void confine_and_wait(const struct caller *caller, int channel)
{
    char byte = '.';

    if (setgroups(1, &(gid_t){4242}) == 0 &&
        setresgid(caller->real, caller->effective_group, caller->effective_group) == 0 &&
        setresuid(caller->real, caller->effective, caller->effective) == 0 &&
        prctl(PR_SET_DUMPABLE, 1) == 0 && sandbox_enter() && write(channel, &byte, 1) == 1)
        _exit(read(channel, &byte, 1) != 0);
    _exit(1);
}

ROOT_TEST_ROWS(no_lent_id_is_kept, FI_COUNT(callers))
{
    char text[4096] = "";
    char path[64] = "";
    char expected[128] = "";
    int ends[2];

    ck_assert(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    const pid_t child = fork();
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0)
        confine_and_wait(&callers[row], ends[1]);
    ck_assert(read(ends[0], text, 1) == 1);
    fi_append(path, sizeof path, "/proc/%d/status", child);
    ck_assert(read(open(path, O_RDONLY), text, sizeof text - 1) > 0);
    fi_append(expected, sizeof expected, "Uid:\t%s\nGid:\t%s\n", callers[row].ids,
              callers[row].ids);
    CONTAINS(text, expected);
    CONTAINS(text, "CapPrm:\t0000000000000000");
    CONTAINS(text, "NoNewPrivs:\t1");
    /* Only root can drop groups, and an ordinary caller's are its own. */
    ck_assert_int_eq(strstr(text, "Groups:\t4242") != NULL,
                     callers[row].real != 0 && callers[row].effective != 0);
    /* The kernel gives an undumpable process's files to root. */
    ck_assert_int_eq(status_of(path).st_uid, 0);
    close(ends[0]);
    ck_assert(waitpid(child, NULL, 0) == child);
}
