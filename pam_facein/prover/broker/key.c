#include "pam_facein/prover/broker/key.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "pam_facein/prover/worker/worker.h"

/* The wait for a busy key outlasts another program's probe, yet warns within two seconds. */
#define PATIENCE_MS 1200
#define RETRY_MS 20
#define GRACE_MS 150
/* Killed before it has cancelled, a worker leaves its key blinking. */
#define CANCEL_GRACE_MS 1500
/* Over a longer prompt the machine may have slept, which resets a key and keeps its descriptor. */
#define ASIDE_MS 15000
/* A key takes no more wrong PINs than this until it is plugged in afresh. */
#define TRIES_PER_ATTACHMENT 3
#define WORKER_DEVICE_FD (FI_CHANNEL_FD + 1)

uint32_t prover_lifetime_seconds(const struct fi_request *request)
{
    /* One timeout is for unlocking the key, one for a try without the PIN, and one with it. */
    return (uint32_t)(request->wait + 3 * request->timeout + PROMPT_MS / 1000 + 30);
}

bool key_has(const struct key *key, enum fi_ability ability)
{
    return (key->abilities & ability) != 0;
}

bool key_is_contended(const struct key *key)
{
    return key->contended && (key->state == KEY_WAITING || key->state == KEY_PROBING);
}

bool key_is_busy(const struct key *key)
{
    return key->state == KEY_RELEASED && key->reason == FI_KEY_BUSY;
}

static void end_worker(struct key *key)
{
    fi_child_end(&key->worker, key->state == KEY_WORKING || key->held ? CANCEL_GRACE_MS : GRACE_MS);
    key->held = false;
    /* A worker stuck in the kernel still shares the lock. */
    if (key->fd >= 0)
        flock(key->fd, LOCK_UN);
}

void key_release(struct key *key, enum fi_reason reason)
{
    end_worker(key);
    if (key->fd >= 0)
        close(key->fd);
    key->fd = -1;
    key->state = KEY_RELEASED;
    key->reason = reason;
}

void key_pass_over(struct key *key, enum fi_reason reason)
{
    key->answer.credential = FI_UNKNOWN;
    key_release(key, reason);
}

/* Never queue for a key: the touch meant for this request would go to the one ahead of it. */
static void back_off(struct key *key)
{
    const bool patient = !fi_deadline_passed(key->patience);

    /* The descriptor is what ties a typed PIN to its key. */
    if (patient && key->pin_follows)
        end_worker(key);
    else
        key_release(key, FI_KEY_BUSY);
    key->contended = true;
    if (patient) {
        key->state = KEY_WAITING;
        key->retry_at = fi_deadline_in(RETRY_MS);
    }
}

/* The worker keeps neither the caller's socket nor anything of another key's. */
static _Noreturn void become_worker(const struct key *key, int channel)
{
    if (dup2(channel, FI_CHANNEL_FD) < 0 || dup2(key->fd, WORKER_DEVICE_FD) < 0)
        _exit(1);
    closefrom(WORKER_DEVICE_FD + 1);
    alarm(prover_lifetime_seconds(key->request));
    worker_main(WORKER_DEVICE_FD, FI_CHANNEL_FD, key->request, key->pin_follows);
}

static bool start_worker(struct key *key)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const pid_t pid = fork();
    if (pid == 0)
        become_worker(key, ends[1]);
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        key->worker = (struct fi_child){pid, ends[0]};
    return pid > 0;
}

static void try_to_take(struct key *key)
{
    if (key->fd < 0)
        key->fd = open(key->device.path, O_RDWR | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
    if (key->fd < 0) {
        key_release(key, errno == EACCES || errno == EPERM ? FI_NO_PERMISSION : FI_KEY_UNPLUGGED);
    } else if (flock(key->fd, LOCK_EX | LOCK_NB) != 0) {
        back_off(key);
    } else if (!start_worker(key)) {
        key_release(key, FI_SYSTEM_ERROR);
    } else {
        key->state = KEY_PROBING;
        key->deadline = fi_deadline_in(fi_request_probe_milliseconds(key->request));
    }
}

static void begin_probe(struct key *key)
{
    key->patience = fi_deadline_in(PATIENCE_MS);
    key->contended = false;
    try_to_take(key);
}

void key_take_up(struct key *key, const struct device *device, const struct fi_request *request,
                 bool pin_follows)
{
    *key = (struct key){.request = request,
                        .device = *device,
                        .answer.credential = FI_UNKNOWN,
                        .tries = FI_UNKNOWN,
                        .pin_follows = pin_follows,
                        .fd = -1,
                        .worker.channel = -1};
    begin_probe(key);
}

static void note_failure(struct key *key, const struct fi_event *event)
{
    const enum fi_reason reason = fi_event_reason(event);

    if ((reason == FI_KEY_BUSY && key->state == KEY_PROBING) ||
        (reason == FI_KEY_FAULT && key_is_contended(key))) {
        back_off(key);
        return;
    }
    key->tries = event->tries;
    if (reason == FI_ALREADY_ENROLLED || reason == FI_FOREIGN_KEY)
        key->answer.credential = event->credential;
    if (reason == FI_PIN_NEEDED && key->state == KEY_WORKING && !key->pin_follows &&
        fi_traits(key->request->operation)->signs_here)
        key_set_aside(key);
    else
        key_release(key, reason);
}

static void note_report(struct key *key, const struct fi_event *event)
{
    key->state = KEY_READY;
    key->held = false;
    key->answer = fi_event_answer(event, key->request);
    key->abilities = event->abilities;
    key->tries = event->tries;
}

bool key_hear(struct key *key, struct fi_event *event)
{
    const bool proving = fi_traits(key->request->operation)->signs_here;
    const bool probing = key->state == KEY_PROBING;
    const bool working = key->state == KEY_WORKING;
    const bool identifying =
        working && proving && !key->pin_follows && key->answer.because == FI_UNSURE_UNTIL_TOUCH;
    const enum fi_receipt receipt = fi_event_receive(key->worker.channel, event, 0);

    if (receipt == FI_RECEIVED_NOTHING)
        return false;
    if (receipt == FI_RECEIVED_END)
        *event = fi_event_error(FI_KEY_FAULT);
    if (event->type == FI_EVENT_ERROR) {
        note_failure(key, event);
    } else if (event->type == FI_EVENT_KEY && (probing || identifying)) {
        note_report(key, event);
    } else if (event->type == FI_EVENT_PLUG_IN && probing) {
        key->held = true;
    } else if (event->type == FI_EVENT_PLUG_IN && working && !proving) {
        /* A key that is slow to recall has as long as a touch may take. */
    } else if (event->type == FI_EVENT_STORED && working && !proving) {
        fi_event_send(FI_CHANNEL_FD, event);
    } else if (event->type == FI_EVENT_OFFER_PIN && probing) {
        key->shortest_pin = event->detail;
    } else if (event->type == FI_EVENT_TOUCH && working) {
        event->credential = proving ? key->answer.credential : FI_UNKNOWN;
        fi_event_send(FI_CHANNEL_FD, event);
    } else if (event->type == fi_traits(key->request->operation)->result && working) {
        key->state = KEY_READY;
        return true;
    } else {
        key_release(key, FI_KEY_FAULT);
    }
    return false;
}

static enum fi_reason why_silent(const struct key *key)
{
    if (key->contended)
        return FI_KEY_BUSY;
    return key->held ? FI_KEY_LOCKED : FI_KEY_HUNG;
}

void key_keep_time(struct key *key)
{
    if (key->state == KEY_WAITING && fi_deadline_passed(key->retry_at))
        try_to_take(key);
    else if (key->state == KEY_PROBING && fi_deadline_passed(key->deadline))
        key_release(key, why_silent(key));
    else if (key->state == KEY_WORKING && fi_deadline_passed(key->deadline))
        key_release(key, FI_NO_TOUCH);
}

void key_command(struct key *key, const struct fi_event *command)
{
    key->state = KEY_WORKING;
    key->commanded = true;
    key->deadline = fi_deadline_in(1000 * (int64_t)key->request->timeout);
    if (!fi_event_send(key->worker.channel, command))
        key_release(key, FI_KEY_FAULT);
}

void key_set_aside(struct key *key)
{
    flock(key->fd, LOCK_UN);
    key->state = KEY_ASIDE;
    key->deadline = fi_deadline_in(ASIDE_MS);
}

static bool shows_nothing(const struct key *key, short events)
{
    struct pollfd watch = {.fd = key->fd, .events = events};
    return poll(&watch, 1, 0) == 0;
}

bool key_is_attached(const struct key *key)
{
    return shows_nothing(key, 0);
}

/* Every reader gets every report, so a key that another program has used has left some here. */
static bool is_unchanged(const struct key *key, bool for_pin)
{
    const bool reserve_is_safe =
        !for_pin || !key_has(key, FI_KEY_HAS_PIN) ||
        (key->tries != FI_UNKNOWN && key->tries > FI_PIN_RESERVE + TRIES_PER_ATTACHMENT);

    return reserve_is_safe && !fi_deadline_passed(key->deadline) && shows_nothing(key, POLLIN);
}

bool key_retake(struct key *key, bool for_pin)
{
    if (flock(key->fd, LOCK_EX | LOCK_NB) == 0 && is_unchanged(key, for_pin))
        key->state = KEY_READY;
    else
        flock(key->fd, LOCK_UN);
    return key->state == KEY_READY;
}

void key_distrust(struct key *key)
{
    key_set_aside(key);
    key->deadline = fi_deadline_in(0);
}

void key_resume(struct key *key)
{
    if (key->state == KEY_READY || key_retake(key, key->pin_follows))
        return;
    end_worker(key);
    begin_probe(key);
}
