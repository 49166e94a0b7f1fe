/* Being ssh's parent: passing on signals and its status, and leaving nothing behind. */
#include "pam_facein/cli/ssh/run_ssh.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "pam_facein/cli/ssh/agent.h"
#include "pam_facein/cli/ssh/reader.h"
#include "pam_facein/cli/ssh/session.h"
#include "pam_facein/cli/ui/command.h"

#define CONNECTIONS_MAX 32
#define GRACE_MS 1000

struct supervisor {
    pid_t ssh;
    bool ended;
    int signal; /* received, and not yet passed on */
    int status;
    int listener;
    int signals;
    struct reader reader;
    const sigset_t *before;
    const char *users_agent;
    pid_t servers[CONNECTIONS_MAX];
    size_t server_count;
};

static sigset_t held_signals(void)
{
    static const int numbers[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t set;

    sigemptyset(&set);
    for (size_t i = 0; i < FI_COUNT(numbers); i++) {
        struct sigaction action;
        /* Once blocked, a signal would arrive even under nohup. */
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&set, numbers[i]);
    }
    return set;
}

void run_ssh_hold_signals(sigset_t *before)
{
    signal(SIGCHLD, SIG_DFL);
    const sigset_t held = held_signals();
    sigprocmask(SIG_BLOCK, &held, before);
}

int run_ssh_die_of(int number)
{
    const sigset_t held = held_signals();

    if (sigismember(&held, number) == 1 && raise(number) == 0)
        sigprocmask(SIG_UNBLOCK, &held, NULL);
    return 128 + number;
}

static _Noreturn void become_ssh(const struct arguments *ssh, const sigset_t *before)
{
    char pid[16] = "";

    fi_append(pid, sizeof pid, "%d", getpid());
    if (setenv(SESSION_SSH_PID, pid, 1) == 0 && prctl(PR_SET_PDEATHSIG, SIGTERM) == 0 &&
        sigprocmask(SIG_SETMASK, before, NULL) == 0)
        execvp(ssh->items[0], ssh->items);
    cli_warn("cannot run ssh");
    _exit(SSH_FAILED);
}

/* git and rsync wait for these streams to close, so only ssh may keep them open. */
static void let_go_of_streams(void)
{
    const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);

    if (nothing > STDERR_FILENO) {
        dup2(nothing, STDIN_FILENO);
        dup2(nothing, STDOUT_FILENO);
        close(nothing);
    }
}

static void accept_connection(struct supervisor *supervisor)
{
    const int connection = accept4(supervisor->listener, NULL, NULL, SOCK_CLOEXEC);
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (connection < 0)
        return;
    const bool welcome = supervisor->server_count < CONNECTIONS_MAX &&
                         getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
                         peer.pid == supervisor->ssh;
    const pid_t pid = welcome ? fork() : -1;
    if (pid == 0) {
        close(supervisor->listener);
        close(supervisor->signals);
        reader_close(&supervisor->reader);
        sigprocmask(SIG_SETMASK, supervisor->before, NULL);
        prctl(PR_SET_DUMPABLE, 0); /* the PIN passes through */
        agent_serve(connection, supervisor->ssh, supervisor->users_agent);
        _exit(0);
    }
    if (pid > 0)
        supervisor->servers[supervisor->server_count++] = pid;
    close(connection);
}

static void note_server_ended(struct supervisor *supervisor, pid_t pid, int status)
{
    for (size_t i = 0; i < supervisor->server_count; i++) {
        if (supervisor->servers[i] == pid)
            supervisor->servers[i] = supervisor->servers[--supervisor->server_count];
    }
    /* The server may have died while it had ssh stopped for a question. */
    if (WIFSIGNALED(status) && !supervisor->ended && supervisor->signal == 0)
        kill(supervisor->ssh, SIGCONT);
}

static void reap(struct supervisor *supervisor)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status, WNOHANG | WUNTRACED)) > 0) {
        if (pid == supervisor->ssh && WIFSTOPPED(status) && WSTOPSIG(status) == SIGTSTP) {
            /* ssh's "~^Z" stops only itself, and the shell is waiting for us. */
            raise(SIGTSTP);
            kill(pid, SIGCONT);
        } else if (pid == supervisor->ssh && WIFSTOPPED(status)) {
            reader_confirm(&supervisor->reader);
        } else if (pid == supervisor->ssh) {
            reader_close(&supervisor->reader);
            supervisor->ended = true;
            supervisor->status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
        } else if (!WIFSTOPPED(status)) {
            note_server_ended(supervisor, pid, status);
        }
    }
}

static void step(struct supervisor *supervisor, int milliseconds)
{
    struct pollfd watch[] = {
        {.fd = supervisor->signals, .events = POLLIN},
        {.fd = supervisor->ended || supervisor->signal != 0 ? -1 : supervisor->listener,
         .events = POLLIN},
        {.fd = reader_descriptor(&supervisor->reader), .events = POLLIN}};
    struct signalfd_siginfo received;

    poll(watch, FI_COUNT(watch), milliseconds);
    if (watch[1].revents != 0)
        accept_connection(supervisor);
    if (watch[2].revents != 0)
        reader_serve(&supervisor->reader, supervisor->ssh);
    while (read(supervisor->signals, &received, sizeof received) == sizeof received) {
        if (received.ssi_signo != SIGCHLD)
            supervisor->signal = (int)received.ssi_signo;
    }
    reap(supervisor);
}

/* SIGTERM comes first, so that a server with a question on the terminal can restore it. */
static void end_servers(struct supervisor *supervisor)
{
    const int64_t deadline = fi_deadline_in(GRACE_MS);

    for (size_t i = 0; i < supervisor->server_count; i++)
        kill(supervisor->servers[i], SIGTERM);
    while (supervisor->server_count > 0 && !fi_deadline_passed(deadline))
        step(supervisor, fi_deadline_left(deadline, GRACE_MS));
    for (size_t i = 0; i < supervisor->server_count; i++) {
        kill(supervisor->servers[i], SIGKILL);
        waitpid(supervisor->servers[i], NULL, 0);
    }
    supervisor->server_count = 0;
}

/* ssh goes last, or a question would put its raw mode back on the terminal after it had left. */
static void pass_on_signal(struct supervisor *supervisor)
{
    end_servers(supervisor);
    if (!supervisor->ended) {
        kill(supervisor->ssh, supervisor->signal);
        kill(supervisor->ssh, SIGCONT);
    }
    supervisor->signal = 0;
}

int run_ssh(const struct arguments *ssh, const sigset_t *before, int listener,
            const char *users_agent)
{
    const sigset_t held = held_signals();
    struct supervisor supervisor = {.status = SSH_FAILED,
                                    .listener = listener,
                                    .signals = signalfd(-1, &held, SFD_NONBLOCK | SFD_CLOEXEC),
                                    .before = before,
                                    .users_agent = users_agent};

    reader_open(&supervisor.reader);
    supervisor.ssh = supervisor.signals >= 0 ? fork() : -1;
    if (supervisor.ssh == 0)
        become_ssh(ssh, before);
    if (supervisor.ssh < 0) {
        cli_warn("cannot start a process");
        return SSH_FAILED;
    }
    let_go_of_streams();
    while (!supervisor.ended) {
        step(&supervisor, -1);
        if (supervisor.signal != 0)
            pass_on_signal(&supervisor);
    }
    end_servers(&supervisor);
    close(supervisor.signals);
    return supervisor.status;
}
