#include "pam_facein/prover/broker/pin_prompt.h"

#include <poll.h>
#include <sodium.h>
#include <sys/socket.h>

/* After this, another program or a sleep may have changed the key's half of the agreement. */
#define HEAD_START_MS 1000

static bool may_be_trusted_with_pin(const struct broker *broker, const struct key *key)
{
    /* Screen lockers that show no prompt have always served a hidden credential. */
    const bool blind =
        broker->request->pin_mode == FI_PIN_MODE_UNSEEN && key->answer.because != FI_UNSURE_HIDDEN;

    return key->answer.verdict == FI_MINE || (broker_count_permitted(broker) == 1 && !blind);
}

void release_unless_pin_may_be_asked(const struct broker *broker, struct key *key)
{
    const enum fi_pin_mode mode = broker->request->pin_mode;

    if (!key_has(key, FI_KEY_HAS_PIN))
        key_release(key, FI_CANNOT_VERIFY);
    else if (!may_be_trusted_with_pin(broker, key))
        key_pass_over(key, key->answer.because);
    else if (key->tries == 0)
        key_release(key, FI_PIN_BLOCKED);
    else if (mode == FI_PIN_MODE_NEVER)
        key_release(key, FI_PIN_NEEDED);
    else if (mode == FI_PIN_MODE_UNSEEN &&
             (key->tries <= FI_PIN_RESERVE || key->tries == FI_UNKNOWN))
        key_release(key, FI_PIN_RESERVED);
}

/* Leaves the reply in the socket, so that no worker is forked with the PIN in its memory. */
static bool caller_replies(int milliseconds)
{
    struct pollfd watch = {.fd = FI_CHANNEL_FD, .events = POLLIN | POLLRDHUP};
    return poll(&watch, 1, milliseconds) == 1 && watch.revents == POLLIN;
}

/* While the caller makes sure that the text is no password, the key does what needs no PIN. */
static bool use_head_start(struct key *key)
{
    struct fi_event notice;
    uint8_t type;

    if (recv(FI_CHANNEL_FD, &type, 1, MSG_PEEK) != 1 || type != FI_EVENT_PIN_SOON)
        return true;
    if (fi_event_receive(FI_CHANNEL_FD, &notice, 0) != FI_RECEIVED)
        return false;
    if (key_retake(key, true) &&
        !(fi_event_send(key->worker.channel, &notice) && caller_replies(HEAD_START_MS)))
        key_distrust(key);
    return caller_replies(PROMPT_MS);
}

static bool ask_caller(struct key *key, enum fi_event_type type)
{
    struct fi_event question = fi_event_of(type);

    if (fi_traits(key->request->operation)->signs_here)
        question.credential = key->answer.credential;
    question.tries = key->tries;
    question.detail = key->shortest_pin;
    if (key->request->asks_first)
        fi_append(question.text, sizeof question.text, "%s", key->device.path);
    return fi_event_send(FI_CHANNEL_FD, &question) && caller_replies(PROMPT_MS) &&
           use_head_start(key);
}

static bool proves_same(const struct key *key, const struct key *before)
{
    return key->state == KEY_READY && key->answer.verdict == FI_MINE &&
           key->answer.credential == before->answer.credential;
}

/* On its old descriptor a key need only not contradict itself. */
static bool is_consistent(const struct key *key, const struct key *before)
{
    if (before->answer.verdict == FI_MINE)
        return key->answer.verdict == FI_CANNOT_TELL || proves_same(key, before);
    return key_has(key, FI_KEY_HAS_PIN) == key_has(before, FI_KEY_HAS_PIN) &&
           (key->answer.verdict == before->answer.verdict || key->answer.verdict == FI_MINE);
}

static struct key *resume(struct broker *broker, struct key *key, const struct key *before)
{
    key->pin_follows = true;
    key_resume(key);
    broker_settle(broker);
    if (key->state == KEY_READY && !is_consistent(key, before))
        key_release(key, FI_KEY_UNPLUGGED);
    else if (before->answer.verdict == FI_MINE)
        key->answer = before->answer; /* which may have taken a touch to learn */
    /* Seeing the prompt, the user may have plugged in the key that the PIN is really for. */
    if (key->state == KEY_READY && key->answer.verdict == FI_CANNOT_TELL)
        broker_scan(broker);
    return key;
}

/* People take their key away from a locked screen. Back under any name, it must sign again. */
static struct key *find_again(struct broker *broker, struct key *key, const struct key *before)
{
    key_release(key, FI_KEY_UNPLUGGED);
    key->pin_follows = true;
    if (before->answer.verdict != FI_MINE)
        return key;
    const struct key lost = *key;
    broker->count = 0;
    broker_scan(broker);
    broker_settle(broker);
    for (size_t i = 0; i < broker->count; i++) {
        if (proves_same(&broker->keys[i], before))
            return &broker->keys[i];
    }
    broker_release_others(broker, NULL);
    struct key *const busy = broker_find(broker, key_is_busy);
    broker->keys[0] = busy != NULL ? *busy : lost;
    broker->count = 1;
    return &broker->keys[0];
}

void work_with_pin(struct broker *broker, struct key *key, enum fi_event_type question)
{
    const struct key before = *key;
    struct fi_event reply;

    broker_warn(broker, FI_EVENT_OTHER_BUSY);
    broker_release_others(broker, key);
    broker->prompted = true;
    if (!ask_caller(key, question))
        broker_abandon(broker);
    key = key_is_attached(key) ? resume(broker, key, &before) : find_again(broker, key, &before);
    for (size_t i = 0; i < broker->count; i++)
        broker->keys[i].pin_follows = &broker->keys[i] == key;
    broker_release_others(broker, key);
    if (key->state == KEY_READY && fi_traits(broker->request->operation)->signs_here)
        release_unless_pin_may_be_asked(broker, key);
    /* Another prompt may have spent its tries meanwhile. */
    if (key->state == KEY_READY && key->tries < before.tries && key->tries <= FI_PIN_RESERVE)
        key_release(key, FI_PIN_RESERVED);

    if (fi_event_receive(FI_CHANNEL_FD, &reply, 0) != FI_RECEIVED || reply.type != FI_EVENT_PIN)
        broker_abandon(broker);
    if (question == FI_EVENT_OFFER_PIN)
        reply.type = reply.text[0] != '\0' ? FI_EVENT_NEW_PIN : FI_EVENT_TOUCH;
    if (key->state == KEY_READY)
        key_command(key, &reply);
    sodium_memzero(&reply, sizeof reply);
    broker_await_work(broker);
}
