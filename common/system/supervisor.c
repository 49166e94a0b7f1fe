#include "common/system/supervisor.h"
#include "common/system/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define MIB ((rlim_t)1024 * 1024)
#define GRACE_MS 1000
#define TIDY_UP_MS 500

enum link {
    OUTPUT,
    ERRORS,
    CHANNEL,
    LINKS
}; /* descriptors 1, 2 and 3 of the supervisor */
enum end {
    HOST,
    CHILD,
    ENDS
};

/* From here to supervise(), code runs after fork() and makes only async-signal-safe calls. */

/* The first ending that is sent is the verdict. */
static _Noreturn void leave(struct fi_ending ending)
{
    _exit(send(FI_CHANNEL_FD, &ending, sizeof ending, MSG_NOSIGNAL) == sizeof ending ? 0 : 1);
}

/* Low limits, set by whoever runs su, would let them choose at which call the program fails. */
static bool lift_limits(void)
{
    static const struct {
        unsigned int resource;
        rlim_t least;
    } floors[] = {
        {RLIMIT_AS, 1024 * MIB},  {RLIMIT_CPU, 60},     {RLIMIT_DATA, 1024 * MIB},
        {RLIMIT_FSIZE, 16 * MIB}, {RLIMIT_NOFILE, 256}, {RLIMIT_NPROC, 256},
        {RLIMIT_STACK, 2 * MIB},
    };

    for (size_t i = 0; i < FI_COUNT(floors); i++) {
        struct fi_saved_limit unused;

        if (!fi_limit_raise(&unused, floors[i].resource, floors[i].least))
            return false;
    }
    return true;
}

static bool reset_signals(void)
{
    const struct sigaction standard = {.sa_handler = SIG_DFL};
    sigset_t none;

    for (int number = 1; number < NSIG; number++) {
        /* EINVAL is for SIGKILL, SIGSTOP and the C library's own. */
        if (sigaction(number, &standard, NULL) != 0 && errno != EINVAL)
            return false;
    }
    return sigemptyset(&none) == 0 && sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

static bool stand_apart(const struct fi_launch *launch)
{
    umask(022);
    return setpgid(0, 0) == 0 && setresgid(launch->gid, launch->gid, launch->gid) == 0 &&
           setresuid(launch->uid, launch->uid, launch->uid) == 0 && chdir("/") == 0;
}

static _Noreturn void execute(const struct fi_launch *launch)
{
    char *const *arguments;

    if ((!launch->attached && !stand_apart(launch)) ||
        fcntl(FI_CHANNEL_FD, F_SETFD, FD_CLOEXEC) != 0 || !reset_signals())
        leave((struct fi_ending){FI_NOT_KNOWN, errno});
    /* exec changes nothing, whatever its prototype says. */
    memcpy(&arguments, &launch->arguments, sizeof arguments);
    launch->exec(arguments[0], arguments, launch->environment);
    leave((struct fi_ending){FI_NOT_EXECUTED, errno});
}

/* The host may have had 0 to 3 closed, so each descriptor first moves out of their way. */
static bool arrange_descriptors(const struct fi_launch *launch, int links[LINKS][ENDS])
{
    const int null = open("/dev/null", O_RDWR);
    /* A rescue shell may have no /dev. */
    const int nothing = null < 0 && launch->attached ? STDIN_FILENO : null;
    const int output = links[OUTPUT][CHILD];
    const int errors[] = {
        [FI_ERRORS_APART] = links[ERRORS][CHILD],
        [FI_ERRORS_IN_OUTPUT] = output,
        [FI_ERRORS_SHOWN] = STDERR_FILENO,
        [FI_DIALOGUE] = nothing,
    };
    int sources[] = {launch->streams == FI_DIALOGUE ? output : nothing, output,
                     errors[launch->streams], links[CHANNEL][CHILD]};

    for (int fd = 0; fd <= FI_CHANNEL_FD; fd++) {
        if (sources[fd] < 0 || (sources[fd] = fcntl(sources[fd], F_DUPFD, FI_CHANNEL_FD + 1)) < 0)
            return false;
    }
    for (int fd = 0; fd <= FI_CHANNEL_FD; fd++) {
        if (dup2(sources[fd], fd) != fd)
            return false;
    }
    closefrom(FI_CHANNEL_FD + 1);
    return true;
}

/* As plain root and off the terminal, the supervisor is beyond the signals of sudo's caller. */
static bool leave_caller(const struct fi_launch *launch)
{
    return setsid() >= 0 && (!launch->from_root ||
                             (setresuid(0, 0, 0) == 0 && setgroups(0, NULL) == 0 && lift_limits()));
}

static int watch_children(void)
{
    const struct sigaction exits_only = {.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP};
    sigset_t child;

    if (sigaction(SIGCHLD, &exits_only, NULL) != 0 || sigemptyset(&child) != 0 ||
        sigaddset(&child, SIGCHLD) != 0)
        return -1;
    return signalfd(-1, &child, SFD_CLOEXEC);
}

static _Noreturn void supervise(const struct fi_launch *launch, int links[LINKS][ENDS])
{
    struct pollfd watch[] = {{.fd = FI_CHANNEL_FD, .events = POLLIN}, {.events = POLLIN}};
    int status;

    if (!arrange_descriptors(launch, links))
        _exit(1);
    if ((!launch->attached && !leave_caller(launch)) || (watch[1].fd = watch_children()) < 0)
        leave((struct fi_ending){FI_NOT_KNOWN, errno});
    const pid_t pid = _Fork();
    if (pid == 0)
        execute(launch);
    if (pid < 0)
        leave((struct fi_ending){FI_NOT_KNOWN, errno});
    const int lifetime = launch->seconds > 0 ? 1000 * launch->seconds + GRACE_MS : -1;
    const int error = poll(watch, FI_COUNT(watch), lifetime) < 0 ? errno : 0;
    /* A program that shares the terminal gets a moment to restore it. */
    if (launch->attached && kill(pid, SIGTERM) == 0)
        poll(&watch[1], 1, TIDY_UP_MS);
    /* Until it is reaped, its pid names nothing else. It may not have made its group yet. */
    if (kill(pid, SIGKILL) != 0 || (kill(-pid, SIGKILL) != 0 && errno != ESRCH) ||
        waitpid(pid, &status, 0) != pid)
        leave((struct fi_ending){FI_NOT_KNOWN, errno});
    if (error != 0)
        leave((struct fi_ending){FI_NOT_KNOWN, error});
    leave(WIFEXITED(status) ? (struct fi_ending){FI_EXITED, WEXITSTATUS(status)}
                            : (struct fi_ending){FI_KILLED, WTERMSIG(status)});
}

/*
 * Under a screen locker, any process of the user could write to a pipe through /proc, so a stream
 * is a socket. An attached program gets the pipe that scripts expect: /dev/stdout opens no socket.
 */
static bool open_stream(const struct fi_launch *launch, int ends[ENDS])
{
    return (launch->attached ? pipe2(ends, O_CLOEXEC)
                             : socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) == 0 &&
           fcntl(ends[HOST], F_SETFL, O_NONBLOCK) == 0;
}

static bool open_links(const struct fi_launch *launch, int links[LINKS][ENDS])
{
    return open_stream(launch, links[OUTPUT]) && open_stream(launch, links[ERRORS]) &&
           socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, links[CHANNEL]) == 0;
}

static void close_links(int links[LINKS][ENDS], enum end end)
{
    for (size_t i = 0; i < LINKS; i++) {
        if (links[i][end] >= 0)
            close(links[i][end]);
    }
}

/* This thread blocks all signals meanwhile, so that no handler of the host runs in the child. */
static bool fork_supervisor(pid_t *pid, const struct fi_launch *launch, int links[LINKS][ENDS])
{
    sigset_t all, before;

    if (sigfillset(&all) != 0)
        return false;
    errno = pthread_sigmask(SIG_SETMASK, &all, &before);
    if (errno != 0)
        return false;
    *pid = fork();
    if (*pid == 0)
        supervise(launch, links);
    const int fork_error = *pid < 0 ? errno : 0;
    const int mask_error = pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = fork_error != 0 ? fork_error : mask_error;
    return errno == 0;
}

bool fi_supervised_start(struct fi_supervised *program, const struct fi_launch *launch,
                         struct fi_fault *fault)
{
    int links[LINKS][ENDS] = {{-1, -1}, {-1, -1}, {-1, -1}};
    pid_t pid = -1;
    const bool ok = (open_links(launch, links) && fork_supervisor(&pid, launch, links)) ||
                    fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot start it");

    close_links(links, CHILD);
    *program = (struct fi_supervised){
        {pid, links[CHANNEL][HOST]}, links[OUTPUT][HOST], links[ERRORS][HOST]};
    if (pid < 0)
        close_links(links, HOST);
    else if (!ok)
        fi_supervised_end(program);
    return ok;
}

bool fi_supervised_succeeded(const struct fi_supervised *program, struct fi_ending *ending,
                             struct fi_fault *fault)
{
    if (recv(program->supervisor.channel, ending, sizeof *ending, MSG_DONTWAIT) != sizeof *ending)
        return fi_failf(fault, FI_SYSTEM_ERROR, "its exit status was lost");
    if (ending->kind == FI_KILLED)
        return fi_failf(fault, FI_SYSTEM_ERROR, "killed by signal %d", ending->value);
    if (ending->kind == FI_EXITED)
        return ending->value == 0 ||
               fi_failf(fault, FI_SYSTEM_ERROR, "exit status %d", ending->value);
    errno = ending->value;
    return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot %s it",
                         ending->kind == FI_NOT_EXECUTED ? "execute" : "start");
}

void fi_supervised_end(struct fi_supervised *program)
{
    fi_child_end(&program->supervisor, GRACE_MS);
    close(program->output);
    close(program->errors);
    program->output = program->errors = -1;
}
