#include "common/system/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"

#define SEND_WAIT_MS 1000
#define REAP_WAIT_MS 200

static int arrange_descriptors(posix_spawn_file_actions_t *actions, int channel)
{
    int error = posix_spawn_file_actions_adddup2(actions, channel, FI_CHANNEL_FD);

    for (int fd = 0; error == 0 && fd < FI_CHANNEL_FD; fd++)
        error = posix_spawn_file_actions_addopen(actions, fd, "/dev/null", O_RDWR, 0);
    return error != 0 ? error
                      : posix_spawn_file_actions_addclosefrom_np(actions, FI_CHANNEL_FD + 1);
}

/* In its own process group, Ctrl-C does not kill the child before it has stopped the blinking. */
static int arrange_signals(posix_spawnattr_t *attributes)
{
    sigset_t none, all;

    sigemptyset(&none);
    sigfillset(&all);
    int error = posix_spawnattr_setsigmask(attributes, &none);
    if (error == 0)
        error = posix_spawnattr_setsigdefault(attributes, &all);
    if (error == 0)
        error = posix_spawnattr_setflags(
            attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP);
    return error;
}

static int spawn(pid_t *pid, const char *path, int channel)
{
    char name[256];
    char *const arguments[] = {name, NULL};
    char *const environment[] = {NULL};
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;

    if (!fi_span_copy(fi_span_of(path), name, sizeof name))
        return ENAMETOOLONG;
    int error = posix_spawn_file_actions_init(&actions);
    if (error != 0)
        return error;
    error = posix_spawnattr_init(&attributes);
    if (error == 0) {
        error = arrange_descriptors(&actions, channel);
        if (error == 0)
            error = arrange_signals(&attributes);
        if (error == 0)
            error = posix_spawn(pid, path, &actions, &attributes, arguments, environment);
        posix_spawnattr_destroy(&attributes);
    }
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

bool fi_child_spawn(struct fi_child *child, const char *path, struct fi_fault *fault)
{
    int ends[2];

    *child = (struct fi_child){.channel = -1};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot make a socket");
    const int error = spawn(&child->pid, path, ends[1]);
    close(ends[1]);
    if (error != 0) {
        close(ends[0]);
        errno = error;
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot start %s", path);
    }
    child->channel = ends[0];
    return true;
}

void fi_child_dismiss(const struct fi_child *child)
{
    if (child->channel >= 0)
        shutdown(child->channel, SHUT_WR);
}

static bool hung_up(int channel, int64_t deadline)
{
    struct pollfd watch = {.fd = channel};

    while (poll(&watch, 1, fi_deadline_left(deadline, REAP_WAIT_MS)) <= 0) {
        if (fi_deadline_passed(deadline))
            return false;
    }
    return true;
}

/* Also true if the host program reaped the child first; its pid is then no longer ours to kill. */
static bool reaped(pid_t pid, int64_t deadline)
{
    static const struct timespec moment = {.tv_nsec = 100L * 1000};

    for (;;) {
        const pid_t result = waitpid(pid, NULL, WNOHANG);
        if (result == pid || (result < 0 && errno == ECHILD))
            return true;
        if (fi_deadline_passed(deadline))
            return false;
        nanosleep(&moment, NULL);
    }
}

void fi_child_end(struct fi_child *child, int grace_milliseconds)
{
    if (child->channel < 0)
        return;
    const int64_t deadline = fi_deadline_in(grace_milliseconds);
    fi_child_dismiss(child);
    const bool leaving = hung_up(child->channel, deadline);
    close(child->channel);
    child->channel = -1;
    if (!reaped(child->pid, leaving ? fi_deadline_in(grace_milliseconds) : 0)) {
        kill(child->pid, SIGKILL);
        reaped(child->pid, fi_deadline_in(REAP_WAIT_MS));
    }
}

bool fi_interrupted(void *unused)
{
    sigset_t pending;

    (void)unused;
    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGQUIT) == 1);
}

bool fi_packet_send(int channel, struct fi_bytes packet)
{
    const int64_t deadline = fi_deadline_in(SEND_WAIT_MS);
    struct pollfd watch = {.fd = channel, .events = POLLOUT};

    while (send(channel, packet.data, packet.length, MSG_NOSIGNAL | MSG_DONTWAIT) < 0) {
        if ((errno != EAGAIN && errno != EINTR) || fi_deadline_passed(deadline))
            return false;
        poll(&watch, 1, fi_deadline_left(deadline, SEND_WAIT_MS));
    }
    return true;
}

enum fi_receipt fi_packet_receive(int channel, struct fi_writer *packet, int wait_milliseconds)
{
    struct pollfd watch = {.fd = channel, .events = POLLIN};
    const int ready = poll(&watch, 1, wait_milliseconds);

    if (ready == 0 || (ready < 0 && errno == EINTR))
        return FI_RECEIVED_NOTHING;
    const ssize_t length = recv(channel, packet->data, packet->capacity, MSG_DONTWAIT | MSG_TRUNC);
    if (ready > 0 && length < 0 && (errno == EAGAIN || errno == EINTR))
        return FI_RECEIVED_NOTHING;
    if (length <= 0 || (size_t)length > packet->capacity)
        return FI_RECEIVED_END;
    packet->length = (size_t)length;
    return FI_RECEIVED;
}
