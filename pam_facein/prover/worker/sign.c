/* Getting the key's signature and turning it into a proof. The signature goes no further. */
#include <sodium.h>
#include <string.h>

#include "pam_facein/prover/worker/assertion.h"

static void add_secret(struct fi_event *event, const struct statement *statement)
{
    char *const end = event->text + strlen(event->text);

    if (fido_assert_hmac_secret_len(statement->reply, statement->number) != FI_SALTS_SIZE)
        return;
    *end = ' ';
    sodium_bin2hex(end + 1, sizeof event->text - FI_LINE_SIZE,
                   fido_assert_hmac_secret_ptr(statement->reply, statement->number), FI_SALTS_SIZE);
}

static bool accept_as_proof(const struct question *question, const struct statement *statement)
{
    const struct fi_request *const request = question->worker->request;
    struct fi_event *const event = question->context;
    struct fi_proof proof;

    if (!fi_proof_make(&proof, statement->credential, &request->challenge, &request->binding,
                       &statement->assertion) ||
        !fi_proof_format(&proof, event->text))
        return false;
    if (question->salts.length > 0)
        add_secret(event, statement);
    return true;
}

/* CTAP 2.0 keys have only general words for a finger that they do not know. */
static bool verification_failed(const struct worker *worker, int error)
{
    return error == FIDO_ERR_UV_INVALID || error == FIDO_ERR_UV_BLOCKED ||
           error == FIDO_ERR_PIN_AUTH_INVALID ||
           (error == FIDO_ERR_OPERATION_DENIED && worker->traits.has_sensor);
}

struct fi_event holder_failure(const struct worker *worker, const struct holder *holder, int error)
{
    const bool unverified = holder->by_key && verification_failed(worker, error);
    /* Pico FIDO cannot sign from when it is plugged in until it has had the PIN. */
    const bool sealed = worker->answer.because == FI_UNSURE_UNPROVEN &&
                        (error == FIDO_ERR_INVALID_SIG || error == FIDO_ERR_NO_CREDENTIALS);

    if ((unverified || sealed) && holder->pin == NULL && fido_dev_has_pin(worker->device))
        return worker_failure(worker, FIDO_ERR_PIN_REQUIRED);
    if (unverified)
        error = worker->traits.has_sensor ? FIDO_ERR_UV_INVALID : FIDO_ERR_OPERATION_DENIED;
    return worker_failure(worker, error);
}

bool worker_declines(const struct worker *worker, int error)
{
    static const int refusals[] = {
        FIDO_ERR_UNSUPPORTED_OPTION, FIDO_ERR_INVALID_OPTION,    FIDO_ERR_UNSUPPORTED_EXTENSION,
        FIDO_ERR_NOT_ALLOWED,        FIDO_ERR_UP_REQUIRED,       FIDO_ERR_PIN_REQUIRED,
        FIDO_ERR_MISSING_PARAMETER,  FIDO_ERR_INVALID_PARAMETER, FIDO_ERR_NO_CREDENTIALS,
    };

    for (size_t i = 0; i < FI_COUNT(refusals); i++) {
        if (error == refusals[i])
            return !worker->link->broken;
    }
    return false;
}

static int ask_for_proof(struct worker *worker, const struct holder *holder, bool with_secret,
                         struct fi_event *proof)
{
    const struct fi_request *const request = worker->request;
    struct question question = {.worker = worker,
                                .holder = holder,
                                .salts = {request->salts, with_secret ? FI_SALTS_SIZE : 0},
                                .accept = accept_as_proof,
                                .context = proof};

    if (!fi_message_build(&question.message, &request->challenge, &request->binding))
        return FIDO_ERR_INTERNAL;
    return question_ask_until_known(&question);
}

struct fi_event worker_sign(struct worker *worker, const struct holder *holder)
{
    const bool with_secret =
        (worker->request->salted & worker->candidates) != 0 && worker->traits.has_hmac_secret;
    struct fi_event proof = fi_event_of(FI_EVENT_PROOF);
    int error = ask_for_proof(worker, holder, with_secret, &proof);

    /* A key that no longer gives its secret, as after new firmware, must still log in. */
    if (with_secret && (worker_declines(worker, error) || error == FIDO_ERR_INVALID_SIG))
        error = ask_for_proof(worker, holder, false, &proof);
    return error == FIDO_OK ? proof : holder_failure(worker, holder, error);
}
