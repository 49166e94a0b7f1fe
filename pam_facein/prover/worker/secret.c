/*
 * Getting the key's hmac-secret for the request's salts, and finding out whether its firmware
 * guards that. A key that is not told the PIN answers all the same, with another secret, so the
 * flags that it has signed decide.
 */
#include <sodium.h>
#include <string.h>

#include "common/base/random.h"
#include "pam_facein/prover/worker/assertion.h"

struct output {
    uint8_t credential;
    uint8_t flags;
    size_t length; /* 0 if the key ignored the extension */
    uint8_t bytes[FI_SALTS_SIZE];
};

/* A secret that came with no touch needs no signature to show that the key is weak. */
static bool accept_output(const struct question *question, const struct statement *statement)
{
    struct output *const output = question->context;
    const size_t length = fido_assert_hmac_secret_len(statement->reply, statement->number);

    if (length == 0)
        return true;
    if (length != question->salts.length ||
        !(question->untouched ||
          fi_assertion_valid(&statement->assertion, statement->credential, &question->message)))
        return false;
    *output = (struct output){statement->index, statement->assertion.flags, .length = length};
    memcpy(output->bytes, fido_assert_hmac_secret_ptr(statement->reply, statement->number), length);
    return true;
}

static int ask(struct worker *worker, const struct holder *holder, bool untouched,
               struct output *output)
{
    struct question question = {.worker = worker,
                                .holder = holder,
                                .untouched = untouched,
                                .salts = {worker->request->salts, FI_SALTS_SIZE},
                                .accept = accept_output,
                                .context = output};

    *output = (struct output){0};
    if (!fi_random(question.message.bytes, sizeof question.message.bytes))
        return FIDO_ERR_INTERNAL;
    return question_ask_until_known(&question);
}

static struct fi_event obtain(struct worker *worker, const struct holder *holder,
                              struct output *output)
{
    const int error = ask(worker, holder, false, output);

    if (error != FIDO_OK)
        return holder_failure(worker, holder, error);
    if (output->length == 0)
        return fi_event_error(FI_NO_SECRET);
    if ((output->flags & FI_FLAG_PRESENT) == 0)
        return fi_event_error(FI_SECRET_UNTOUCHED);
    if ((output->flags & FI_FLAG_VERIFIED) == 0)
        return fi_event_error(FI_SECRET_UNVERIFIED);
    return fi_event_of(FI_EVENT_SECRET);
}

/* Asks with no touch, then as ever, then with no PIN. The first costs the user nothing. */
static struct fi_event examine(struct worker *worker, const struct holder *holder,
                               struct output *guarded, struct output *other)
{
    int error = ask(worker, &(struct holder){.pin = holder->pin}, true, other);

    if (error != FIDO_OK && !worker_declines(worker, error))
        return holder_failure(worker, holder, error);
    if (other->length != 0 && (other->flags & FI_FLAG_PRESENT) == 0)
        return fi_event_error(FI_SECRET_UNTOUCHED);

    const struct fi_event result = obtain(worker, holder, guarded);
    if (result.type != FI_EVENT_SECRET)
        return result;

    worker->link->cue_when_blinking = true;
    error = ask(worker, &(struct holder){0}, false, other);
    if (error != FIDO_OK && !worker_declines(worker, error))
        return worker_failure(worker, error);
    const bool same = other->length != 0 && (other->flags & FI_FLAG_VERIFIED) == 0 &&
                      sodium_memcmp(other->bytes, guarded->bytes, FI_SALTS_SIZE) == 0;
    return same ? fi_event_error(FI_SECRET_UNVERIFIED) : result;
}

struct fi_event worker_secret(struct worker *worker, const struct holder *holder)
{
    const bool examining = worker->request->operation == FI_OPERATION_EXAMINE;
    struct output outputs[2];
    struct fi_event result = examining ? examine(worker, holder, &outputs[0], &outputs[1])
                                       : obtain(worker, holder, &outputs[0]);

    if (result.type == FI_EVENT_SECRET) {
        result.credential = outputs[0].credential;
        sodium_bin2hex(result.text, sizeof result.text, outputs[0].bytes, outputs[0].length);
    }
    sodium_memzero(outputs, sizeof outputs);
    return result;
}
