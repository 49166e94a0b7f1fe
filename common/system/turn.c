/* Whoever listens on the job's socket has the turn. The others connect, and wait for a hang-up. */
#include "common/system/turn.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/system/atomic_file.h"
#include "common/system/job_socket.h"
#include "common/system/process.h"

#define POLL_MS 50
#define RETRY_MS 2
#define UNHEARD_MS 2000 /* for a holder that has bound the name to listen on it */
#define IDLE_MS 5000    /* outlasts the delay after a wrong password */
#define SILENT_MS 500   /* for the holder to show its prompt */
#define READER_MS 5000
#define WAITERS_MAX 64

enum wait_end {
    TRY_AGAIN,
    GO_WITHOUT,
    CANCELLED,
};

static bool takes_part(const struct fi_turn *turn)
{
    const int fd = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return turn->needs_no_terminal;
    const pid_t job = tcgetpgrp(fd);
    close(fd);
    return job > 0 && job == getpgrp();
}

/* Returns false, having said nothing, where a line would break into a hidden prompt. */
static bool tell(const struct fi_turn *turn, const char *news)
{
    const int fd = open("/dev/tty", O_WRONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    struct termios mode;
    char line[512] = "";

    if (fd < 0)
        return false;
    fi_append(line, sizeof line, "FaceIn: %s %s is for another request\n", turn->approval, news);
    const bool told = tcgetattr(fd, &mode) == 0 && (mode.c_lflag & ECHO) != 0 &&
                      fi_write_all(fd, fi_span_of(line));
    close(fd);
    return told;
}

static bool holder_is_idle(void)
{
    const int fd = fi_job_connect("idle", 0);
    const bool idle = fd >= 0 && fi_job_peer(fd) != 0;

    if (fd >= 0)
        close(fd);
    return idle;
}

/* Whether the peer has spoken or hung up. */
static bool has_stirred(int fd, int milliseconds)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    const int ready = poll(&watch, 1, milliseconds);

    return ready > 0 || (ready < 0 && errno != EINTR);
}

static void await_reader(int fd)
{
    const int64_t deadline = fi_deadline_in(READER_MS);
    char byte;

    while (!has_stirred(fd, POLL_MS) && !fi_deadline_passed(deadline))
        continue;
    recv(fd, &byte, sizeof byte, 0);
}

static void stop_readers(struct fi_turn *turn)
{
    for (int slot = 0; slot < FI_TURN_READERS_MAX; slot++) {
        const int fd = fi_job_connect(FI_TURN_READER, slot);
        const pid_t reader = fd >= 0 ? fi_job_peer(fd) : 0;

        if (reader != 0) {
            turn->readers[turn->reader_count++] = fd;
            await_reader(fd);
        } else if (fd >= 0) {
            close(fd);
        }
    }
}

/* A reader that went on any later could undo the next holder's stop. */
static void release_readers(struct fi_turn *turn)
{
    while (turn->reader_count > 0) {
        const int fd = turn->readers[--turn->reader_count];

        if (shutdown(fd, SHUT_WR) == 0)
            await_reader(fd);
        close(fd);
    }
}

static enum wait_end await_holder(struct fi_turn *turn, int fd, fi_turn_cancelled *cancelled,
                                  void *context)
{
    const int64_t silence = fi_deadline_in(SILENT_MS);
    int64_t patience = fi_deadline_in(IDLE_MS);

    while (cancelled == NULL || !cancelled(context)) {
        if (has_stirred(fd, POLL_MS))
            return TRY_AGAIN;
        if (!holder_is_idle()) {
            patience = fi_deadline_in(IDLE_MS);
            if (turn->approval != NULL && !turn->told && fi_deadline_passed(silence))
                turn->told = tell(turn, "waits its turn; a touch now");
        }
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
    const int fd = fi_job_connect("turn", 0);
    const pid_t holder = fd >= 0 ? fi_job_peer(fd) : 0;

    if (holder != 0) {
        promise(turn, fd);
        /* An ancestor is waiting for us, as sudo does for its askpass. */
        const enum wait_end end = fi_process_descends_from(getpid(), holder)
                                      ? GO_WITHOUT
                                      : await_holder(turn, fd, cancelled, context);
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

    turn->told = false;
    if (turn->idle)
        stop_readers(turn);
    wake(turn);
    if (turn->held || !takes_part(turn))
        return true;
    while (end == TRY_AGAIN) {
        turn->listener = fi_job_listen("turn", 0);
        turn->held = turn->listener >= 0;
        if (turn->held) {
            stop_readers(turn);
            return true;
        }
        end = errno == EADDRINUSE ? wait_once(turn, &patience, cancelled, context) : GO_WITHOUT;
    }
    fi_turn_end(turn);
    return end != CANCELLED;
}

void fi_turn_keep(struct fi_turn *turn)
{
    if (!turn->held || turn->idle)
        return;
    release_readers(turn);
    turn->idle_mark = fi_job_listen("idle", 0);
    turn->idle = turn->idle_mark >= 0;
    if (!turn->idle)
        fi_turn_end(turn);
}

static void let_go(struct fi_turn *turn)
{
    wake(turn);
    release_readers(turn);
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

    while (turn->held && count < FI_COUNT(waiters) &&
           (waiters[count] = fi_job_accept(turn->listener)) >= 0)
        count++;
    if (count > 0 && turn->approval != NULL)
        tell(turn, "is approved; a further touch");
    turn->told = true;
    let_go(turn);
    for (size_t i = 0; i < count; i++)
        shutdown(waiters[i], SHUT_WR);
    for (size_t i = 0; i < count; i++) {
        await_holder(turn, waiters[i], cancelled, context);
        close(waiters[i]);
    }
    fi_turn_end(turn);
}
