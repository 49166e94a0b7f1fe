/* Each key's way from found to locked, probed, working and released. */
#include "pam_facein/prover/broker.h"

#include <errno.h>
#include <fcntl.h>
#include <fido.h>
#include <poll.h>
#include <sodium.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "pam_facein/prover/worker.h"

/* Longer than another program's probe, and short enough to warn within two seconds. */
#define PATIENCE_MS 1200
#define RETRY_MS 20
#define STEP_MS 20
#define SCAN_MS 150
#define GRACE_MS 150
/* Killed before it has cancelled, a worker leaves its key blinking. */
#define CANCEL_GRACE_MS 1500
#define PROMPT_MS (300 * 1000)

uint32_t prover_lifetime_seconds(const struct fi_request *request)
{
    return (uint32_t)(request->wait + 2 * request->timeout + PROMPT_MS / 1000 + 30);
}

bool key_is_contended(const struct key *key)
{
    return key->contended && (key->state == KEY_WAITING || key->state == KEY_PROBING);
}

bool key_is_busy(const struct key *key)
{
    return key->state == KEY_RELEASED && key->reason == FI_KEY_BUSY;
}

static void let_go(struct key *key)
{
    fi_child_end(&key->worker, key->state == KEY_WORKING ? CANCEL_GRACE_MS : GRACE_MS);
    if (key->fd >= 0) {
        /* A worker stuck in the kernel still shares the lock. */
        flock(key->fd, LOCK_UN);
        close(key->fd);
    }
    key->fd = -1;
}

void broker_release(struct key *key, enum fi_reason reason)
{
    let_go(key);
    key->state = KEY_RELEASED;
    key->reason = reason;
}

static void release_all(struct broker *broker)
{
    for (size_t i = 0; i < broker->count; i++)
        fi_child_dismiss(&broker->keys[i].worker);
    for (size_t i = 0; i < broker->count; i++) {
        if (broker->keys[i].state != KEY_RELEASED)
            broker_release(&broker->keys[i], FI_NO_KEY);
    }
}

/* Never queue for a key: the touch meant for this request would go to the one ahead of it. */
static void back_off(struct key *key)
{
    broker_release(key, FI_KEY_BUSY);
    key->contended = true;
    if (!fi_deadline_passed(key->patience)) {
        key->state = KEY_WAITING;
        key->retry_at = fi_deadline_in(RETRY_MS);
    }
}

static _Noreturn void become_worker(const struct broker *broker, const struct key *key, int channel)
{
    close(FI_CHANNEL_FD);
    for (size_t i = 0; i < broker->count; i++) {
        const struct key *const other = &broker->keys[i];
        if (other != key && other->fd >= 0) {
            close(other->fd);
            close(other->worker.channel);
        }
    }
    alarm(prover_lifetime_seconds(broker->request));
    worker_main(key->fd, channel, broker->request, key == broker->chosen);
}

static bool start_worker(const struct broker *broker, struct key *key)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    const pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        become_worker(broker, key, ends[1]);
    }
    close(ends[1]);
    if (pid < 0)
        close(ends[0]);
    else
        key->worker = (struct fi_child){pid, ends[0]};
    return pid > 0;
}

static void try_to_take(const struct broker *broker, struct key *key)
{
    key->fd = open(key->device.path, O_RDWR | O_NOCTTY | O_NOFOLLOW | O_CLOEXEC);
    if (key->fd < 0) {
        broker_release(key,
                       errno == EACCES || errno == EPERM ? FI_NO_PERMISSION : FI_KEY_UNPLUGGED);
    } else if (flock(key->fd, LOCK_EX | LOCK_NB) != 0) {
        back_off(key);
    } else if (!start_worker(broker, key)) {
        broker_release(key, FI_SYSTEM_ERROR);
    } else {
        key->state = KEY_PROBING;
        key->deadline = fi_deadline_in(fi_request_probe_milliseconds(broker->request));
    }
}

static void take_up(const struct broker *broker, struct key *key)
{
    key->patience = fi_deadline_in(PATIENCE_MS);
    key->contended = false;
    try_to_take(broker, key);
}

/* The slot for a device that is new to us; NULL if it is known or there is no room. */
static struct key *slot_for(struct broker *broker, const struct device *device)
{
    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];
        if (fi_span_is(fi_span_of(key->device.path), device->path))
            return key->state == KEY_RELEASED && !device_same(&key->device, device) ? key : NULL;
    }
    return broker->count < DEVICES_MAX ? &broker->keys[broker->count++] : NULL;
}

static void scan(struct broker *broker)
{
    struct device found[DEVICES_MAX];
    const size_t count = devices_list(found);

    for (size_t i = 0; i < count; i++) {
        struct key *const key = slot_for(broker, &found[i]);
        if (key == NULL)
            continue;
        *key = (struct key){.device = found[i],
                            .credential = FI_UNKNOWN,
                            .tries = FI_UNKNOWN,
                            .fd = -1,
                            .worker.channel = -1};
        take_up(broker, key);
    }
    broker->next_scan = fi_deadline_in(SCAN_MS);
}

void broker_open(struct broker *broker, const struct fi_request *request)
{
    *broker = (struct broker){.request = request,
                              .wait_until = fi_deadline_in(1000 * (int64_t)request->wait)};
    fido_init(0);
    scan(broker);
}

bool broker_await_key(struct broker *broker)
{
    if (broker->request->wait == 0 || fi_deadline_passed(broker->wait_until))
        return false;
    if (!broker->asked_for_key && broker_count(broker, KEY_RELEASED) == broker->count) {
        const struct fi_event cue = fi_event_of(FI_EVENT_PLUG_IN);
        broker->asked_for_key = fi_event_send(FI_CHANNEL_FD, &cue);
    }
    if (fi_deadline_passed(broker->next_scan))
        scan(broker);
    return true;
}

size_t broker_count_permitted(const struct broker *broker)
{
    size_t count = 0;

    for (size_t i = 0; i < broker->count; i++) {
        if (broker->keys[i].state != KEY_RELEASED || broker->keys[i].reason != FI_NO_PERMISSION)
            count++;
    }
    return count;
}

/* A key's node appears a moment before the user is given access to it. */
bool broker_await_any(struct broker *broker)
{
    while (broker_count_permitted(broker) == 0 && broker_await_key(broker))
        broker_step(broker);
    return broker_count_permitted(broker) > 0;
}

static void note_failure(struct key *key, const struct fi_event *event)
{
    const enum fi_reason reason = fi_reason_from_prover(event->reason);

    if ((reason == FI_KEY_BUSY && key->state == KEY_PROBING) ||
        (reason == FI_KEY_FAULT && key_is_contended(key))) {
        back_off(key);
        return;
    }
    key->tries = event->tries;
    broker_release(key, reason);
}

static void hear(struct broker *broker, struct key *key)
{
    const uint8_t result_type =
        broker->request->operation == FI_OPERATION_CREATE ? FI_EVENT_CREDENTIAL : FI_EVENT_PROOF;
    struct fi_event event;
    const enum fi_receipt receipt = fi_event_receive(key->worker.channel, &event, 0);

    if (receipt == FI_RECEIVED_NOTHING)
        return;
    if (receipt == FI_RECEIVED_END)
        event = fi_event_error(FI_KEY_FAULT);
    if (event.type == FI_EVENT_ERROR) {
        note_failure(key, &event);
    } else if (key->state == KEY_PROBING && event.type == FI_EVENT_KEY) {
        key->state = KEY_READY;
        key->credential =
            event.credential < broker->request->credentials->count ? event.credential : FI_UNKNOWN;
        key->abilities = event.abilities;
        key->tries = event.tries;
    } else if (key->state == KEY_WORKING && event.type == FI_EVENT_TOUCH) {
        event.credential = key->credential;
        fi_event_send(FI_CHANNEL_FD, &event);
    } else if (key->state == KEY_WORKING && event.type == result_type) {
        key->state = KEY_READY;
        broker->finished = true;
        broker->result = event;
    } else {
        broker_release(key, FI_KEY_FAULT);
    }
}

static _Noreturn void abandon(struct broker *broker)
{
    release_all(broker);
    _exit(1);
}

void broker_step(struct broker *broker)
{
    struct pollfd watch[1 + DEVICES_MAX] = {{.fd = FI_CHANNEL_FD, .events = POLLRDHUP}};

    for (size_t i = 0; i < broker->count; i++)
        watch[1 + i] = (struct pollfd){.fd = broker->keys[i].worker.channel, .events = POLLIN};
    if ((poll(watch, 1 + broker->count, STEP_MS) < 0 && errno != EINTR) || watch[0].revents != 0)
        abandon(broker);
    for (size_t i = 0; i < broker->count && !broker->finished; i++) {
        struct key *const key = &broker->keys[i];

        if (watch[1 + i].revents != 0)
            hear(broker, key);
        if (key->state == KEY_WAITING && fi_deadline_passed(key->retry_at))
            try_to_take(broker, key);
        else if (key->state == KEY_PROBING && fi_deadline_passed(key->deadline))
            broker_release(key, key->contended ? FI_KEY_BUSY : FI_KEY_HUNG);
        else if (key->state == KEY_WORKING && fi_deadline_passed(key->deadline))
            broker_release(key, FI_NO_TOUCH);
    }
}

size_t broker_count(const struct broker *broker, enum key_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < broker->count; i++)
        count += broker->keys[i].state == state ? 1 : 0;
    return count;
}

bool broker_settled(const struct broker *broker)
{
    return broker_count(broker, KEY_WAITING) + broker_count(broker, KEY_PROBING) == 0;
}

void broker_settle(struct broker *broker)
{
    while (!broker_settled(broker))
        broker_step(broker);
}

void broker_command(struct broker *broker, struct key *key, const struct fi_event *command)
{
    key->state = KEY_WORKING;
    key->commanded = true;
    key->deadline = fi_deadline_in(1000 * (int64_t)broker->request->timeout);
    if (!fi_event_send(key->worker.channel, command))
        broker_release(key, FI_KEY_FAULT);
}

/* Leaves the answer in the socket, so that no worker is forked with the PIN in its memory. */
static bool ask_caller(const struct key *key, enum fi_event_type type)
{
    struct pollfd watch = {.fd = FI_CHANNEL_FD, .events = POLLIN | POLLRDHUP};
    struct fi_event question = fi_event_of(type);

    question.credential = key->credential;
    question.tries = key->tries;
    return fi_event_send(FI_CHANNEL_FD, &question) && poll(&watch, 1, PROMPT_MS) == 1 &&
           watch.revents == POLLIN;
}

/* A key that cannot sign to show who it is has to have stayed plugged in. */
static bool is_same_key(const struct key *key, const struct key *before)
{
    struct device now = key->device;
    const bool signs = key->credential != FI_UNKNOWN && (key->abilities & FI_KEY_MAY_HIDE) == 0;

    return key->credential == before->credential && key->abilities == before->abilities &&
           (signs || (fstat(key->fd, &now.node) == 0 && device_same(&now, &before->device)));
}

/* During a prompt the key may have been swapped, or another prompt may have spent its tries. */
static void take_again(struct broker *broker, struct key *key)
{
    const struct key before = *key;

    take_up(broker, key);
    broker_settle(broker);
    if (key->state != KEY_READY)
        return;
    if (!is_same_key(key, &before))
        broker_release(key, FI_KEY_UNPLUGGED);
    else if (key->tries < before.tries && key->tries <= FI_PIN_RESERVE)
        broker_release(key, FI_PIN_RESERVED);
}

void broker_work_with_pin(struct broker *broker, struct key *key, enum fi_event_type question)
{
    struct fi_event answer;

    release_all(broker);
    broker->chosen = key;
    if (!ask_caller(key, question))
        abandon(broker);
    take_again(broker, key);
    if (fi_event_receive(FI_CHANNEL_FD, &answer, 0) != FI_RECEIVED || answer.type != FI_EVENT_PIN)
        abandon(broker);
    if (question == FI_EVENT_OFFER_PIN)
        answer.type = answer.text[0] != '\0' ? FI_EVENT_NEW_PIN : FI_EVENT_TOUCH;
    if (key->state == KEY_READY)
        broker_command(broker, key, &answer);
    sodium_memzero(&answer, sizeof answer);
    while (key->state == KEY_WORKING && !broker->finished)
        broker_step(broker);
}

void broker_warn(struct broker *broker, enum fi_event_type warning)
{
    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];
        struct fi_event event = fi_event_of(warning);

        if (key->warned || !(key_is_busy(key) || key_is_contended(key)))
            continue;
        device_name_user(&key->device, event.text, sizeof event.text);
        key->warned = fi_event_send(FI_CHANNEL_FD, &event);
    }
}

/* What the user did outranks what a bystander key has to say. */
static size_t rank(const struct key *key)
{
    static const enum fi_reason least_first[] = {
        FI_NO_KEY,    FI_FOREIGN_KEY, FI_NO_PERMISSION,    FI_KEY_UNPLUGGED,
        FI_KEY_FAULT, FI_KEY_HUNG,    FI_ALREADY_ENROLLED, FI_KEY_BUSY,
    };
    size_t place = 0;

    while (place < FI_COUNT(least_first) && least_first[place] != key->reason)
        place++;
    if (key->reason == FI_NO_KEY || key->reason == FI_ALREADY_ENROLLED)
        return place;
    return place + (key->credential != FI_UNKNOWN ? 10 : 0) + (key->commanded ? 20 : 0);
}

struct fi_event broker_close(struct broker *broker)
{
    const struct key *telling = broker->chosen;

    /* The caller allows less time from here than another key may need to stop blinking. */
    if (broker->finished && broker_count(broker, KEY_RELEASED) + 1 == broker->count) {
        const bool sent = fi_event_send(FI_CHANNEL_FD, &broker->result);
        release_all(broker);
        _exit(sent ? 0 : 1);
    }
    release_all(broker);
    if (broker->finished)
        return broker->result;
    broker_warn(broker, FI_EVENT_BUSY);
    for (size_t i = 0; broker->chosen == NULL && i < broker->count; i++) {
        if (telling == NULL || rank(&broker->keys[i]) > rank(telling))
            telling = &broker->keys[i];
    }
    if (telling == NULL)
        return fi_event_error(FI_NO_KEY);
    struct fi_event failure = fi_event_error(telling->reason);
    failure.credential = telling->credential;
    failure.tries = telling->tries;
    return failure;
}
