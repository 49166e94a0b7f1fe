#include "pam_facein/cli/window/serve.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/paths.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/window/attend.h"
#include "pam_facein/cli/window/lockers.h"
#include "pam_facein/cli/window/logind.h"
#include "pam_facein/cli/window/queue.h"

#define CALLER_FD (FI_CHANNEL_FD + 1)
#define UNDUMPABLE FI_LIBEXEC_DIRECTORY "/facein-undumpable.so"

struct window {
    const char *askpass;
    int listener;
    ino_t socket_node;
    int inotify;
    struct fi_child attendant;
    struct queue queue;
    struct memory memory;
    struct logind logind;
};

static ino_t find_socket_node(void)
{
    struct stat status;
    return lstat(fi_window_socket(getuid()).text, &status) == 0 ? status.st_ino : 0;
}

/* An earlier window, which may be left over from a closed session, sees its socket go and ends. */
static bool start_listening(struct window *window, struct fi_fault *fault)
{
    const struct fi_path directory = fi_window_directory(getuid());
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (mkdir(directory.text, 0700) != 0 && errno != EEXIST)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR,
                             "run this in a desktop session of your own; cannot make %s",
                             directory.text);
    fi_append(address.sun_path, sizeof address.sun_path, "%s", fi_window_socket(getuid()).text);
    unlink(address.sun_path);
    umask(077);
    window->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (window->listener < 0 ||
        bind(window->listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(window->listener, SOMAXCONN) != 0 ||
        inotify_add_watch(window->inotify, directory.text, IN_DELETE | IN_MOVE) < 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot listen on %s", address.sun_path);
    window->socket_node = find_socket_node();
    return true;
}

static bool close_memory(struct fi_fault *fault)
{
    const char *const others = environment_value("LD_PRELOAD");
    char preload[4096] = "";

    return (fi_append(preload, sizeof preload, "%s %s", others != NULL ? others : "", UNDUMPABLE) &&
            setenv("LD_PRELOAD", preload, 1) == 0 && prctl(PR_SET_DUMPABLE, 0) == 0) ||
           fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot close my memory to other programs");
}

static bool watch_desk(struct window *window, struct fi_fault *fault)
{
    const bool remembers = window->memory.pin != NULL;

    window->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (window->inotify < 0 ||
        (remembers && inotify_add_watch(window->inotify, "/dev", IN_DELETE) < 0))
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot watch files");
    if (remembers)
        lockers_watch(window->inotify);
    if (!logind_open(&window->logind) && remembers)
        cli_warn("cannot hear from logind, so some screen locks go unnoticed until they end; see "
                 "facein-window(1)");
    return true;
}

static _Noreturn void become_attendant(const struct window *window, const struct waiter *waiter,
                                       int channel)
{
    const int spare = fcntl(waiter->socket, F_DUPFD, CALLER_FD + 1);

    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || spare < 0 || dup2(channel, FI_CHANNEL_FD) < 0 ||
        dup2(spare, CALLER_FD) < 0)
        _exit(1);
    closefrom(CALLER_FD + 1);
    attend(&(struct visit){CALLER_FD, waiter->pid, window->queue.count, window->askpass});
}

static void start_attendant(struct window *window, const struct waiter *waiter)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0) {
        const pid_t pid = fork();

        if (pid == 0)
            become_attendant(window, waiter, ends[1]);
        close(ends[1]);
        if (pid < 0)
            close(ends[0]);
        else
            window->attendant = (struct fi_child){pid, ends[0]};
    }
    close(waiter->socket);
}

static void end_attendant(struct window *window)
{
    close(window->attendant.channel);
    window->attendant.channel = -1;
    kill(window->attendant.pid, SIGKILL);
    waitpid(window->attendant.pid, NULL, 0);
}

static void conclude(struct window *window, const struct report *report)
{
    if (report->pin.text[0] != '\0')
        memory_keep(&window->memory, &report->pin);
    if (fi_reason_info(report->outcome)->outcome == FI_OUTCOME_WRONG)
        memory_forget(&window->memory);
    if (report->disturbed)
        queue_note(&window->queue, report->outcome, window->askpass);
}

static void hear_attendant(struct window *window)
{
    const int channel = window->attendant.channel;
    struct report report;
    struct fi_writer packet = fi_writer_over(&report, sizeof report);
    const enum fi_receipt receipt = fi_packet_receive(channel, &packet, 0);
    bool goes_on = receipt == FI_RECEIVED_NOTHING || receipt == FI_RECEIVED;

    if (receipt == FI_RECEIVED && report.kind == REPORT_RECALL) {
        memory_recall(&window->memory, report.device, &report.pin);
        goes_on =
            fi_packet_send(channel, (struct fi_bytes){(uint8_t *)&report.pin, sizeof report.pin});
    } else if (receipt == FI_RECEIVED) {
        conclude(window, &report);
    }
    sodium_memzero(&report, sizeof report);
    if (!goes_on)
        end_attendant(window);
}

static void hear_files(struct window *window)
{
    _Alignas(struct inotify_event) char events[4096];
    ssize_t length;

    while ((length = read(window->inotify, events, sizeof events)) > 0) {
        for (size_t at = 0; at < (size_t)length;) {
            const struct inotify_event *const event = (const void *)(events + at);

            if (locker_caused(event) || (event->mask & IN_Q_OVERFLOW) != 0)
                memory_forget(&window->memory);
            at += sizeof *event + event->len;
        }
    }
}

static void move_queue(struct window *window)
{
    struct waiter next;

    if (window->queue.count > 0 && (window->logind.away || locker_is_running())) {
        memory_forget(&window->memory);
        queue_dismiss(&window->queue, FI_WINDOW_AWAY);
    }
    if (window->attendant.channel < 0 && queue_next(&window->queue, &next))
        start_attendant(window, &next);
}

static int sooner(int timeout, int other)
{
    return timeout < 0 || (other >= 0 && other < timeout) ? other : timeout;
}

static bool step(struct window *window, struct fi_fault *fault)
{
    enum {
        FILES,
        LOGIND,
        ATTENDANT,
        LISTENER
    };
    struct pollfd watch[] = {
        [FILES] = {.fd = window->inotify, .events = POLLIN},
        [LOGIND] = {.fd = window->logind.monitor.output, .events = POLLIN},
        [ATTENDANT] = {.fd = window->attendant.channel, .events = POLLIN},
        [LISTENER] = {.fd = window->listener, .events = POLLIN},
    };
    const int patience =
        sooner(queue_tell_to_wait(&window->queue),
               window->attendant.channel < 0 ? queue_patience(&window->queue) : -1);

    if (poll(watch, FI_COUNT(watch), sooner(memory_review(&window->memory), patience)) < 0 &&
        errno != EINTR)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot wait for requests");
    if (watch[FILES].revents != 0)
        hear_files(window);
    if (watch[LOGIND].revents != 0 && logind_hear(&window->logind))
        memory_forget(&window->memory);
    if (watch[ATTENDANT].revents != 0)
        hear_attendant(window);
    if (watch[LISTENER].revents != 0)
        queue_admit(&window->queue, window->listener);
    if (watch[LISTENER].revents != 0 || window->attendant.channel < 0)
        move_queue(window);
    return true;
}

bool window_serve(uint16_t remember_minutes, struct fi_fault *fault)
{
    struct window window = {.askpass = environment_value("SSH_ASKPASS"), .attendant.channel = -1};

    if (window.askpass == NULL && !desktop_present())
        return fi_failf(fault, FI_BAD_INPUT,
                        "there is no desktop to ask on; run this in a graphical session");
    signal(SIGPIPE, SIG_IGN);
    bool ok = close_memory(fault) && memory_open(&window.memory, remember_minutes, fault) &&
              watch_desk(&window, fault) && start_listening(&window, fault);
    if (ok)
        fputs("The window is ready: sudo, su, doas and 'facein ssh' now ask you here.\n", stderr);
    while (ok && find_socket_node() == window.socket_node)
        ok = step(&window, fault);
    memory_forget(&window.memory);
    return ok;
}
