#include "pam_facein/prover/broker/broker.h"

#include <errno.h>
#include <fido.h>
#include <poll.h>
#include <unistd.h>

#include "common/base/clock.h"

#define STEP_MS 20
#define SCAN_MS 150
#define LAST_CALL_MS 500

/* The slot for a device that is new to us; NULL if it is known or there is no room. */
static struct key *slot_for(struct broker *broker, const struct device *device)
{
    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];
        if (fi_span_is_caseless(fi_span_of(key->device.path), device->path))
            return key->state == KEY_RELEASED && !device_same(&key->device, device) ? key : NULL;
    }
    return broker->count < DEVICES_MAX ? &broker->keys[broker->count++] : NULL;
}

void broker_scan(struct broker *broker)
{
    struct device found[DEVICES_MAX];
    const size_t count = devices_list(found);

    for (size_t i = 0; i < count; i++) {
        struct key *const key = slot_for(broker, &found[i]);
        if (key != NULL)
            key_take_up(key, &found[i], broker->request, broker->prompted);
    }
    broker->next_scan = fi_deadline_in(SCAN_MS);
}

void broker_open(struct broker *broker, const struct fi_request *request)
{
    *broker = (struct broker){.request = request,
                              .wait_until = fi_deadline_in(1000 * (int64_t)request->wait)};
    fido_init(0);
    broker_scan(broker);
}

void broker_step(struct broker *broker)
{
    struct pollfd watch[1 + DEVICES_MAX] = {{.fd = FI_CHANNEL_FD, .events = POLLRDHUP}};

    for (size_t i = 0; i < broker->count; i++)
        watch[1 + i] = (struct pollfd){.fd = broker->keys[i].worker.channel, .events = POLLIN};
    if ((poll(watch, 1 + broker->count, STEP_MS) < 0 && errno != EINTR) || watch[0].revents != 0)
        broker_abandon(broker);
    for (size_t i = 0; i < broker->count && !broker->finished; i++) {
        if (watch[1 + i].revents != 0)
            broker->finished = key_hear(&broker->keys[i], &broker->result);
        key_keep_time(&broker->keys[i]);
    }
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

void broker_await_work(struct broker *broker)
{
    while (broker_count(broker, KEY_WORKING) > 0 && !broker->finished)
        broker_step(broker);
}

size_t broker_count(const struct broker *broker, enum key_state state)
{
    size_t count = 0;

    for (size_t i = 0; i < broker->count; i++)
        count += broker->keys[i].state == state ? 1 : 0;
    return count;
}

struct key *broker_find(struct broker *broker, bool (*test)(const struct key *key))
{
    for (size_t i = 0; i < broker->count; i++) {
        if (test(&broker->keys[i]))
            return &broker->keys[i];
    }
    return NULL;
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

bool broker_await_key(struct broker *broker)
{
    if (broker->request->wait == 0 || fi_deadline_passed(broker->wait_until))
        return false;
    if (!broker->asked_for_key && broker_count(broker, KEY_RELEASED) == broker->count) {
        const struct fi_event cue = fi_event_of(FI_EVENT_PLUG_IN);
        broker->asked_for_key = fi_event_send(FI_CHANNEL_FD, &cue);
    }
    if (fi_deadline_passed(broker->next_scan))
        broker_scan(broker);
    return true;
}

/* A key's node appears a moment before the user is given access to it. */
bool broker_await_any(struct broker *broker)
{
    while (broker_count_permitted(broker) == 0 && broker_await_key(broker))
        broker_step(broker);
    return broker_count_permitted(broker) > 0;
}

static bool seems_locked(const struct key *key)
{
    return key->held && !key->contended;
}

static bool is_yet_to_answer(const struct key *key)
{
    return key->state == KEY_PROBING && !key->held;
}

void broker_await_unlock(struct broker *broker)
{
    struct key *const key = broker_find(broker, seems_locked);

    if (key == NULL || broker->asked_to_unlock)
        return;
    /* A key that has yet to answer may make unlocking needless, so it gets most of its time. */
    if (broker_find(broker, is_yet_to_answer) != NULL &&
        !fi_deadline_passed(key->deadline - LAST_CALL_MS))
        return;
    struct fi_event cue = fi_event_of(FI_EVENT_PLUG_IN);
    cue.detail = FI_ON_ITS_SCREEN;
    broker_warn(broker, FI_EVENT_OTHER_BUSY);
    broker->asked_to_unlock = fi_event_send(FI_CHANNEL_FD, &cue);
    key->deadline = fi_deadline_in(1000 * (int64_t)broker->request->timeout);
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

struct fi_event broker_cue(const struct key *key, bool verify)
{
    const bool by_key = verify && key_has(key, FI_KEY_HAS_FINGERPRINT);
    struct fi_event cue = fi_event_of(by_key ? FI_EVENT_FINGERPRINT : FI_EVENT_TOUCH);

    cue.detail = by_key && key_has(key, FI_KEY_HAS_SCREEN) ? FI_ON_ITS_SCREEN : 0;
    return cue;
}

void broker_release_others(struct broker *broker, const struct key *kept)
{
    for (size_t i = 0; i < broker->count; i++) {
        if (&broker->keys[i] != kept)
            fi_child_dismiss(&broker->keys[i].worker);
    }
    for (size_t i = 0; i < broker->count; i++) {
        if (&broker->keys[i] != kept && broker->keys[i].state != KEY_RELEASED)
            key_release(&broker->keys[i], FI_NO_KEY);
    }
}

void broker_abandon(struct broker *broker)
{
    broker_release_others(broker, NULL);
    _exit(1);
}

/* What the user did outranks what a bystander key has to say. */
static size_t rank(const struct key *key)
{
    static const enum fi_reason least_first[] = {
        FI_NO_KEY,           FI_FOREIGN_KEY,     FI_NO_PERMISSION,
        FI_KEY_UNPLUGGED,    FI_KEY_FAULT,       FI_KEY_HUNG,
        FI_ALREADY_ENROLLED, FI_UNSURE_HIDDEN,   FI_UNSURE_UNTIL_TOUCH,
        FI_UNSURE_UNTIL_PIN, FI_UNSURE_UNPROVEN, FI_KEY_LOCKED,
        FI_KEY_BUSY,
    };
    const size_t step = FI_COUNT(least_first) + 1;
    size_t place = 0;

    while (place < FI_COUNT(least_first) && least_first[place] != key->reason)
        place++;
    if (key->pin_follows && key->reason != FI_NO_KEY)
        return place + 4 * step;
    if (key->reason == FI_NO_KEY || key->reason == FI_FOREIGN_KEY ||
        key->reason == FI_ALREADY_ENROLLED)
        return place;
    return place + (key->answer.credential != FI_UNKNOWN ? step : 0) +
           (key->commanded ? 2 * step : 0);
}

struct fi_event broker_close(struct broker *broker)
{
    const struct key *telling = NULL;

    /* The caller allows less time from here than another key may need to stop blinking. */
    if (broker->finished && broker_count(broker, KEY_RELEASED) + 1 == broker->count) {
        const bool sent = fi_event_send(FI_CHANNEL_FD, &broker->result);
        broker_release_others(broker, NULL);
        _exit(sent ? 0 : 1);
    }
    broker_release_others(broker, NULL);
    if (broker->finished)
        return broker->result;
    broker_warn(broker, FI_EVENT_BUSY);
    for (size_t i = 0; i < broker->count; i++) {
        if (telling == NULL || rank(&broker->keys[i]) > rank(telling))
            telling = &broker->keys[i];
    }
    if (telling == NULL)
        return fi_event_error(FI_NO_KEY);
    struct fi_event failure = fi_event_error(telling->reason);
    failure.credential = telling->answer.credential;
    failure.tries = telling->tries;
    return failure;
}
