#include "pam_facein/cli/window/queue.h"

#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "pam_facein/cli/ui/pause.h"

/* The person's own sudo comes this way too, so a pause is short, and a brief one is sat out. */
#define PAUSE_MAX_MS 60000
#define SAT_OUT_MS 10000
#define FORGIVEN_AFTER_MS 120000

static bool say(int socket, enum fi_window_word word)
{
    const uint8_t packet[] = {FI_WINDOW_VERSION, (uint8_t)word};
    return fi_packet_send(socket, (struct fi_bytes){packet, sizeof packet});
}

static void send_away(int socket, enum fi_window_word why)
{
    say(socket, why);
    close(socket);
}

static void drop_those_gone(struct queue *queue)
{
    size_t kept = 0;

    for (size_t i = 0; i < queue->count; i++) {
        struct pollfd watch = {.fd = queue->waiters[i].socket, .events = POLLRDHUP};

        if (poll(&watch, 1, 0) > 0)
            close(watch.fd);
        else
            queue->waiters[kept++] = queue->waiters[i];
    }
    queue->count = kept;
}

void queue_admit(struct queue *queue, int listener)
{
    int socket;

    drop_those_gone(queue);
    for (size_t taken = 0;
         taken < QUEUE_MAX && (socket = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;
         taken++) {
        struct ucred peer;
        socklen_t size = sizeof peer;

        if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
            (peer.uid != getuid() && peer.uid != 0))
            send_away(socket, FI_WINDOW_AWAY);
        else if (queue->count == QUEUE_MAX ||
                 fi_deadline_left(queue->paused_until, INT_MAX) > SAT_OUT_MS)
            send_away(socket, FI_WINDOW_FLOODED);
        else
            queue->waiters[queue->count++] = (struct waiter){socket, peer.pid, 0};
    }
}

bool queue_next(struct queue *queue, struct waiter *next)
{
    drop_those_gone(queue);
    if (queue->count == 0 || !fi_deadline_passed(queue->paused_until))
        return false;
    *next = queue->waiters[0];
    memmove(queue->waiters, queue->waiters + 1, --queue->count * sizeof *queue->waiters);
    say(next->socket, FI_WINDOW_GO);
    return true;
}

int queue_tell_to_wait(struct queue *queue)
{
    for (size_t i = 0; i < queue->count; i++) {
        struct waiter *const waiter = &queue->waiters[i];

        if (fi_deadline_passed(waiter->pulse_at) && say(waiter->socket, FI_WINDOW_WAIT))
            waiter->pulse_at = fi_deadline_in(FI_WINDOW_PULSE_MS);
    }
    return queue->count > 0 ? FI_WINDOW_PULSE_MS : -1;
}

void queue_dismiss(struct queue *queue, enum fi_window_word why)
{
    while (queue->count > 0)
        send_away(queue->waiters[--queue->count].socket, why);
}

void queue_note(struct queue *queue, enum fi_reason outcome, const char *askpass)
{
    if (outcome == FI_VERIFIED || fi_deadline_passed(queue->paused_until + FORGIVEN_AFTER_MS))
        queue->failures = 0;
    if (outcome == FI_VERIFIED)
        return;
    /* One Ctrl-C is a change of mind, and only more of them are a way to flash dialogs. */
    const bool forgiven = queue->failures == 0 && outcome == FI_CANCELLED;
    const int64_t pause = forgiven ? 0 : pause_after(queue->failures, outcome, askpass);
    queue->failures++;
    queue->paused_until = fi_deadline_in(MIN(pause, PAUSE_MAX_MS));
    if (pause > 0)
        queue_dismiss(queue, FI_WINDOW_REFUSED);
}

int queue_patience(const struct queue *queue)
{
    return queue->count > 0 ? fi_deadline_left(queue->paused_until, INT_MAX) : -1;
}
