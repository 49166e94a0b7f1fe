/*
 * Finding out which of the request's credentials the key holds.
 *
 * A key answers a probe with a real signature, so the message is random and has nothing to do with
 * the challenge. Only a signature that fits means "mine", and only a plain no means "not mine".
 */
#include <string.h>

#include "common/base/random.h"
#include "pam_facein/prover/worker/assertion.h"

/* The credentials that the key has neither proved nor disowned, by what it said of them. */
struct doubts {
    uint64_t claimed;
    uint64_t ambiguous; /* signed for, but perhaps with a resident credential of its own */
    uint64_t until_pin;
    uint64_t until_touch;
    int garbled; /* libfido2's error for a reply that it could not read */
};

static uint8_t first_of(uint64_t set)
{
    return (uint8_t)__builtin_ctzll(set);
}

static void conclude(struct worker *worker, struct fi_answer answer, uint64_t candidates)
{
    worker->answer = answer;
    worker->candidates = candidates;
}

static void doubt(struct worker *worker, enum fi_reason because, uint8_t credential,
                  uint64_t candidates)
{
    conclude(worker, (struct fi_answer){FI_CANNOT_TELL, credential, because}, candidates);
}

static void disown(struct worker *worker)
{
    conclude(worker, (struct fi_answer){.verdict = FI_NOT_MINE, .credential = FI_UNKNOWN}, 0);
}

static void own(struct worker *worker, uint8_t index, struct fi_bytes handle)
{
    worker->found = worker->request->credentials->items[index];
    if (worker->found.resident && handle.length > 0 && handle.length <= FI_HANDLE_MAX) {
        memcpy(worker->found.handle, handle.data, handle.length);
        worker->found.handle_length = handle.length;
    }
    conclude(worker, (struct fi_answer){.verdict = FI_MINE, .credential = index},
             CREDENTIAL_BIT(index));
}

static bool accept_as_own(const struct question *question, const struct statement *statement)
{
    const struct fi_request *const request = question->worker->request;
    /* Where no PIN is at stake a key's word will do, since the proof is checked anyway. */
    const bool believed = statement->only_choice && fi_traits(request->operation)->signs_here &&
                          request->pin_mode == FI_PIN_MODE_NEVER;

    if (!believed &&
        !fi_assertion_valid(&statement->assertion, statement->credential, &question->message))
        return false;
    own(question->worker, statement->index, statement->handle);
    return true;
}

/* A bare public key cannot be asked about, and a U2F key has nothing resident. */
static uint64_t askable(const struct worker *worker)
{
    const struct fi_credentials *const list = worker->request->credentials;
    uint64_t set = 0;

    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].resident ? fido_dev_is_fido2(worker->device)
                                    : list->items[i].handle_length > 0)
            set |= CREDENTIAL_BIT(i);
    }
    return set;
}

/*
 * OpenSSH makes its verify-required keys with credProtect level 3, and level 2 hides a resident
 * credential. A guess may send the PIN to a stranger's key, so none is made for other kinds.
 */
static uint64_t hideable(const struct worker *worker)
{
    const struct fi_credentials *const list = worker->request->credentials;
    uint64_t set = 0;

    if (!fido_dev_supports_cred_prot(worker->device) ||
        !(fido_dev_has_pin(worker->device) || fido_dev_has_uv(worker->device)))
        return 0;
    for (size_t i = 0; i < list->count; i++) {
        const struct fi_credential *const credential = &list->items[i];
        if (credential->always_verify &&
            (fi_credential_is_openssh(credential) || credential->resident))
            set |= CREDENTIAL_BIT(i);
    }
    return set & askable(worker);
}

/* A stranger's honest key also signs for a resident credential of its own with the same RP ID. */
static bool is_claim(const struct worker *worker, uint64_t batch)
{
    return !worker->request->credentials->items[first_of(batch)].resident ||
           (worker_has_screen(worker) && !fido_dev_has_pin(worker->device));
}

static bool wants_verification(const struct worker *worker, int error)
{
    return error == FIDO_ERR_PIN_REQUIRED || error == FIDO_ERR_UV_BLOCKED ||
           (error > 0 && worker->traits.always_verifies);
}

/* Notes a reply that is neither a proof nor a plain no. */
static void note(struct doubts *doubts, struct question *question, int error)
{
    const struct worker *const worker = question->worker;

    if (wants_verification(worker, error))
        doubts->until_pin |= question->batch;
    else if (question_split(question)) /* Solo names the wrong entry of some lists */
        return;
    else if (error == FIDO_ERR_INVALID_SIG && is_claim(worker, question->batch))
        doubts->claimed |= question->batch;
    else if (error == FIDO_ERR_INVALID_SIG)
        doubts->ambiguous |= question->batch;
    else if (error < 0)
        doubts->garbled = error;
    else
        doubts->until_touch |= question->batch;
}

static int weigh(struct worker *worker, const struct doubts *doubts)
{
    const uint64_t hidden = hideable(worker);
    const uint64_t unanswered = doubts->until_pin | doubts->until_touch | hidden;

    if (doubts->claimed != 0)
        doubt(worker, FI_UNSURE_UNPROVEN, first_of(doubts->claimed), doubts->claimed);
    else if (doubts->garbled != FIDO_OK)
        return doubts->garbled;
    else if (doubts->until_pin != 0)
        doubt(worker, FI_UNSURE_UNTIL_PIN, FI_UNKNOWN, unanswered);
    else if (hidden != 0)
        doubt(worker, FI_UNSURE_HIDDEN, first_of(hidden), unanswered);
    else if (doubts->until_touch != 0)
        doubt(worker, FI_UNSURE_UNTIL_TOUCH, FI_UNKNOWN, unanswered);
    else if (doubts->ambiguous != 0)
        doubt(worker, FI_UNSURE_UNPROVEN, FI_UNKNOWN, doubts->ambiguous);
    else
        disown(worker);
    return FIDO_OK;
}

/* U2F says yes by asking for a touch. libfido2 1.12 has no word for its "wrong length". */
static int translate_u2f(const struct question *question, int error)
{
    if (error == FIDO_ERR_USER_PRESENCE_REQUIRED) {
        own(question->worker, first_of(question->batch), fi_bytes_of(""));
        return FIDO_OK;
    }
    return error == FIDO_ERR_INTERNAL ? FIDO_ERR_NO_CREDENTIALS : error;
}

/* Errors that are about the key or its holder, whichever credential is asked about. */
static bool ends_search(const struct worker *worker, int error)
{
    if (worker->link->broken || error == FIDO_ERR_PIN_BLOCKED || error == FIDO_ERR_PIN_AUTH_BLOCKED)
        return true;
    return worker->link->held &&
           (error == FIDO_ERR_OPERATION_DENIED || error == FIDO_ERR_KEEPALIVE_CANCEL ||
            error == FIDO_ERR_ACTION_TIMEOUT || error == FIDO_ERR_USER_ACTION_TIMEOUT);
}

int worker_probe(struct worker *worker)
{
    struct question question = {.worker = worker, .accept = accept_as_own, .left = askable(worker)};
    struct doubts doubts = {0};

    if (!fi_random(question.message.bytes, sizeof question.message.bytes))
        return FIDO_ERR_INTERNAL;
    while (question.left != 0) {
        int error = question_ask_next(&question);

        if (!fido_dev_is_fido2(worker->device))
            error = translate_u2f(&question, error);
        if (error == FIDO_OK || ends_search(worker, error))
            return error;
        if (error != FIDO_ERR_NO_CREDENTIALS)
            note(&doubts, &question, error);
    }
    return weigh(worker, &doubts);
}

int worker_identify(struct worker *worker, const struct holder *holder)
{
    struct question question = {.worker = worker, .holder = holder, .accept = accept_as_own};

    if (!fi_random(question.message.bytes, sizeof question.message.bytes))
        return FIDO_ERR_INTERNAL;
    const int error = question_ask_holder(&question);
    const bool signed_with_its_own =
        error == FIDO_ERR_INVALID_SIG && !is_claim(worker, question.batch);
    if (error != FIDO_ERR_NO_CREDENTIALS && !signed_with_its_own)
        return error;
    disown(worker);
    return FIDO_OK;
}
