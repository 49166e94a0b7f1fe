/*
 * Which attached key answers a challenge, and how its holder is verified.
 *
 * 1. All keys are probed at once. One that says "not mine" is let go.
 * 2. Each key that proves or claims a credential, and needs no PIN, blinks. The first touch wins,
 *    and a refusal ends the attempt. A claim gives way to a proven key's PIN prompt, and keys that
 *    will not say are tried only if there is no other.
 * 3. If none blinks, one key gets the PIN: the one enrolled first. A key that has not proved itself
 *    gets it only if it is attached alone and the user sees the prompt.
 * 4. If none can serve, the user may unlock a key or, while wait= lasts, plug one in.
 */
#include "common/base/clock.h"
#include "pam_facein/prover/broker/pin_prompt.h"
#include "pam_facein/prover/operations.h"

/*
 * Slower keys get this long to answer, so that a busy one is warned of before any cue and the PIN
 * prompt names the same key each time.
 */
#define GATHER_MS 300

struct choice {
    struct broker broker;
    uint8_t last_cue;
    bool gathering;
    bool allowed; /* the caller has answered FI_EVENT_ASK */
    int64_t gather_until;
};

static bool is_claimant(const struct key *key)
{
    return key->state != KEY_RELEASED && fi_answer_claims(key->answer);
}

static bool is_proven(const struct key *key)
{
    return key->state != KEY_RELEASED && key->answer.verdict == FI_MINE;
}

static bool is_proven_and_aside(const struct key *key)
{
    return is_proven(key) && key->state == KEY_ASIDE;
}

static bool was_tried(const struct key *key)
{
    return key->commanded && key->reason != FI_KEY_UNPLUGGED;
}

/* A refusal on what may be a bystander's key must not stop one with a better claim. */
static bool user_has_refused(struct broker *broker)
{
    const bool has_proven = broker_find(broker, is_proven) != NULL;
    const bool has_hope = !broker_settled(broker) || broker_find(broker, is_claimant) != NULL;

    for (size_t i = 0; i < broker->count; i++) {
        const struct key *const key = &broker->keys[i];

        if (key->state == KEY_RELEASED && key->reason == FI_KEY_REFUSED &&
            (key->answer.verdict == FI_MINE || !(key->commanded ? has_proven : has_hope)))
            return true;
    }
    return false;
}

static void start_blinking(struct choice *choice, struct key *key)
{
    struct broker *const broker = &choice->broker;
    struct fi_event cue = broker_cue(key, key_has(key, FI_KEY_MUST_VERIFY));

    broker_warn(broker, FI_EVENT_OTHER_BUSY);
    if (broker_count(broker, KEY_READY) == 1)
        cue.credential = key->answer.credential;
    if (choice->last_cue != cue.type || broker_count(broker, KEY_WORKING) == 0)
        fi_event_send(FI_CHANNEL_FD, &cue);
    choice->last_cue = cue.type;
    key_command(key, &cue);
}

/* Other programs may use the keys while the person decides. */
static void ask_to_blink(struct choice *choice)
{
    struct broker *const broker = &choice->broker;
    struct fi_event event = fi_event_of(FI_EVENT_ASK);
    bool was_ready[DEVICES_MAX] = {false};

    for (size_t i = 0; i < broker->count; i++) {
        was_ready[i] = broker->keys[i].state == KEY_READY;
        if (was_ready[i])
            key_set_aside(&broker->keys[i]);
    }
    if (!fi_event_send(FI_CHANNEL_FD, &event) ||
        fi_event_receive(FI_CHANNEL_FD, &event, PROMPT_MS) != FI_RECEIVED ||
        event.type != FI_EVENT_ASK)
        broker_abandon(broker);
    choice->allowed = true;
    for (size_t i = 0; i < broker->count; i++) {
        if (was_ready[i])
            key_resume(&broker->keys[i]);
    }
    broker_settle(broker);
}

/* A key that a touch can identify is touched first, so that a stranger's never gets the PIN. */
static bool can_begin_without_pin(const struct key *key)
{
    return !key_has(key, FI_KEY_MUST_VERIFY) || key_has(key, FI_KEY_HAS_FINGERPRINT) ||
           key->answer.because == FI_UNSURE_UNTIL_TOUCH;
}

/* False while another key may be blinking for somebody else and the user has not been told. */
static bool gathered(struct choice *choice)
{
    if (!choice->gathering)
        choice->gather_until = fi_deadline_in(GATHER_MS);
    choice->gathering = true;
    return broker_settled(&choice->broker) ||
           (fi_deadline_passed(choice->gather_until) &&
            broker_find(&choice->broker, key_is_contended) == NULL);
}

static void sift(struct broker *broker)
{
    const bool has_claimant = broker_find(broker, is_claimant) != NULL;

    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];

        if (key->state == KEY_READY && key->answer.verdict == FI_NOT_MINE)
            key_pass_over(key, FI_FOREIGN_KEY);
        else if (key->state == KEY_READY && !is_claimant(key) &&
                 (has_claimant || key->answer.because == FI_UNSURE_UNPROVEN))
            key_pass_over(key, key->answer.because);
    }
}

/* False if a key is to blink and the caller must be asked first. */
static bool dispatch(struct choice *choice)
{
    struct broker *const broker = &choice->broker;

    if (broker_count(broker, KEY_READY) == 0 || !gathered(choice) ||
        (broker_find(broker, is_claimant) == NULL && !broker_settled(broker)))
        return true;
    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];

        if (key->state == KEY_READY && !can_begin_without_pin(key)) {
            key_set_aside(key);
            release_unless_pin_may_be_asked(broker, key);
        }
    }
    /* Any device can make a claim, and its blinking would hold back the prompt. */
    const bool only_proven = broker_find(broker, is_proven_and_aside) != NULL;
    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];

        if (key->state != KEY_READY || (only_proven && !is_proven(key)))
            continue;
        if (broker->request->asks_first && !choice->allowed)
            return false;
        start_blinking(choice, key);
    }
    return true;
}

static struct key *pin_candidate(struct broker *broker)
{
    struct key *first = NULL;

    for (size_t i = 0; i < broker->count; i++) {
        struct key *const key = &broker->keys[i];

        if (key->state == KEY_ASIDE)
            release_unless_pin_may_be_asked(broker, key);
        if (key->state == KEY_ASIDE &&
            (first == NULL || key->answer.credential < first->answer.credential))
            first = key;
    }
    return first;
}

static bool await_another(struct choice *choice)
{
    struct broker *const broker = &choice->broker;
    const bool any_ready = broker_count(broker, KEY_READY) > 0;

    /* Keys plugged in later get their own time to answer. */
    if (!any_ready)
        choice->gathering = false;
    /* A hung key must not hold back the warning about a busy one. */
    if (broker_find(broker, key_is_busy) != NULL)
        return any_ready || broker_find(broker, key_is_contended) != NULL;
    if (broker_find(broker, is_claimant) == NULL)
        broker_await_unlock(broker);
    return (broker_find(broker, was_tried) == NULL && broker_await_key(broker)) ||
           broker_count(broker, KEY_RELEASED) < broker->count;
}

/* Moves the choice on; false when there is nothing more to wait for. */
static bool advance(struct choice *choice)
{
    struct broker *const broker = &choice->broker;

    if (user_has_refused(broker))
        return false;
    for (sift(broker); !dispatch(choice); sift(broker))
        ask_to_blink(choice);
    if (broker_count(broker, KEY_WORKING) > 0) {
        broker_warn(broker, FI_EVENT_OTHER_BUSY);
        return true;
    }
    struct key *const key = pin_candidate(broker);
    if (key == NULL)
        return await_another(choice);
    if (!gathered(choice))
        return true;
    work_with_pin(broker, key, FI_EVENT_NEED_PIN);
    return false;
}

struct fi_event operation_prove(const struct fi_request *request)
{
    struct choice choice = {0};

    broker_open(&choice.broker, request);
    while (!choice.broker.finished && advance(&choice))
        broker_step(&choice.broker);
    return broker_close(&choice.broker);
}
