/*
 * The turn is an abstract socket named after the job: whoever has bound it holds the turn, and the
 * others connect and wait for it to hang up. So it needs no file, serves root and users alike, and
 * dies with its holder. Anybody can bind or connect to such a name, so a peer is waited for only if
 * the kernel says that it belongs to the job.
 */
#include "common/system/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <termios.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/system/process.h"

#define POLL_MS 50
#define RETRY_MS 2
#define UNHEARD_MS 2000 /* for a holder that has bound the name to listen on it */
#define IDLE_MS 5000    /* outlasts the delay after a wrong password */
#define WAITERS_MAX 64
#define ANCESTORS_MAX 64

enum wait_end {
    TRY_AGAIN,
    GO_WITHOUT,
    CANCELLED,
};

struct name {
    struct sockaddr_un address;
    socklen_t size;
};

static struct name name_of(const char *topic)
{
    struct name name = {.address.sun_family = AF_UNIX};
    char *const text = name.address.sun_path + 1;

    fi_append(text, sizeof name.address.sun_path - 1, "facein/%s/%d", topic, getpgrp());
    name.size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(text));
    return name;
}

/* A socket bound or connected to the name; or -1, with errno set. */
static int attach(const char *topic, int type, bool bound)
{
    const struct name name = name_of(topic);
    const struct sockaddr *const address = (const struct sockaddr *)&name.address;
    const int fd = socket(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0 || (bound ? bind(fd, address, name.size) : connect(fd, address, name.size)) == 0)
        return fd;
    const int error = errno;
    close(fd);
    errno = error;
    return -1;
}

static bool is_in_foreground(void)
{
    const int fd = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return false;
    const pid_t job = tcgetpgrp(fd);
    close(fd);
    return job > 0 && job == getpgrp();
}

/* The process at the other end, or 0 if it is not of this job. */
static pid_t fellow_at(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid <= 0)
        return 0;
    return getpgid(peer.pid) == getpgrp() ? peer.pid : 0;
}

/* Such a holder is waiting for us, as sudo does for its askpass. */
static bool is_self_or_ancestor(pid_t pid)
{
    struct fi_process process = {.parent = getpid()};

    for (int depth = 0; depth < ANCESTORS_MAX && process.parent != pid; depth++) {
        if (!fi_process_read(&process, process.parent))
            return false;
    }
    return process.parent == pid;
}

static bool holder_is_idle(void)
{
    const int fd = attach("idle", SOCK_DGRAM, false);

    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

static bool has_hung_up(int fd, int milliseconds)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    const int ready = poll(&watch, 1, milliseconds);

    return ready > 0 || (ready < 0 && errno != EINTR);
}

static enum wait_end await_holder(int fd, fi_turn_cancelled *cancelled, void *context)
{
    int64_t patience = fi_deadline_in(IDLE_MS);

    while (cancelled == NULL || !cancelled(context)) {
        if (has_hung_up(fd, POLL_MS))
            return TRY_AGAIN;
        if (!holder_is_idle())
            patience = fi_deadline_in(IDLE_MS);
        if (fi_deadline_passed(patience))
            return GO_WITHOUT;
    }
    return CANCELLED;
}

static void promise(struct fi_turn *turn, int fd)
{
    if (turn->promise_count == FI_COUNT(turn->promises))
        close(turn->promises[--turn->promise_count]);
    turn->promises[turn->promise_count++] = fd;
}

static enum wait_end wait_once(struct fi_turn *turn, int64_t *patience,
                               fi_turn_cancelled *cancelled, void *context)
{
    const int fd = attach("turn", SOCK_STREAM, false);
    const pid_t holder = fd >= 0 ? fellow_at(fd) : 0;

    if (holder != 0) {
        promise(turn, fd);
        const enum wait_end end =
            is_self_or_ancestor(holder) ? GO_WITHOUT : await_holder(fd, cancelled, context);
        *patience = fi_deadline_in(UNHEARD_MS);
        return end;
    }
    /* The holder is just coming or going, or else the name is a stranger's. */
    if (fd >= 0)
        close(fd);
    fi_pause(RETRY_MS);
    return fi_deadline_passed(*patience) ? GO_WITHOUT : TRY_AGAIN;
}

static void wake(struct fi_turn *turn)
{
    if (turn->idle)
        close(turn->idle_mark);
    turn->idle = false;
}

bool fi_turn_take(struct fi_turn *turn, fi_turn_cancelled *cancelled, void *context)
{
    int64_t patience = fi_deadline_in(UNHEARD_MS);
    enum wait_end end = TRY_AGAIN;

    wake(turn);
    if (turn->held || !is_in_foreground())
        return true;
    while (end == TRY_AGAIN) {
        turn->listener = attach("turn", SOCK_STREAM, true);
        turn->held = turn->listener >= 0;
        if (turn->held && listen(turn->listener, SOMAXCONN) == 0)
            return true;
        end = !turn->held && errno == EADDRINUSE ? wait_once(turn, &patience, cancelled, context)
                                                 : GO_WITHOUT;
    }
    fi_turn_end(turn);
    return end != CANCELLED;
}

void fi_turn_keep(struct fi_turn *turn)
{
    if (!turn->held || turn->idle)
        return;
    turn->idle_mark = attach("idle", SOCK_DGRAM, true);
    turn->idle = turn->idle_mark >= 0;
    if (!turn->idle)
        fi_turn_end(turn);
}

static void let_go(struct fi_turn *turn)
{
    wake(turn);
    if (turn->held)
        close(turn->listener);
    turn->held = false;
}

void fi_turn_end(struct fi_turn *turn)
{
    let_go(turn);
    while (turn->promise_count > 0)
        close(turn->promises[--turn->promise_count]);
}

void fi_turn_end_together(struct fi_turn *turn, fi_turn_cancelled *cancelled, void *context)
{
    int waiters[WAITERS_MAX];
    size_t count = 0;

    for (size_t tried = 0; turn->held && tried < FI_COUNT(waiters); tried++) {
        const int fd = accept4(turn->listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd < 0)
            break;
        if (fellow_at(fd) != 0 && shutdown(fd, SHUT_WR) == 0)
            waiters[count++] = fd;
        else
            close(fd);
    }
    let_go(turn);
    for (size_t i = 0; i < count; i++) {
        await_holder(waiters[i], cancelled, context);
        close(waiters[i]);
    }
    fi_turn_end(turn);
}
