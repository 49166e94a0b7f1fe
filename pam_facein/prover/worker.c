#include "pam_facein/prover/worker.h"

#include <openssl/crypto.h>
#include <sodium.h>
#include <unistd.h>

#include "pam_facein/prover/sandbox.h"

bool must_verify(const struct fi_request *request, uint8_t credential)
{
    return request->challenge.verification_required ||
           request->credentials->items[credential].always_verify;
}

uint8_t worker_pin_tries(const struct worker *worker)
{
    int tries;

    if (!fido_dev_has_pin(worker->device) ||
        fido_dev_get_retry_count(worker->device, &tries) != FIDO_OK || tries < 0)
        return FI_UNKNOWN;
    return tries < FI_UNKNOWN ? (uint8_t)tries : FI_UNKNOWN - 1;
}

static enum fi_reason reason_for(int error)
{
    static const struct {
        int error;
        enum fi_reason reason;
    } meanings[] = {
        {FIDO_ERR_PIN_INVALID, FI_PIN_WRONG},
        {FIDO_ERR_PIN_AUTH_BLOCKED, FI_PIN_REPLUG},
        {FIDO_ERR_PIN_BLOCKED, FI_PIN_BLOCKED},
        {FIDO_ERR_PIN_REQUIRED, FI_PIN_NEEDED},
        {FIDO_ERR_PIN_NOT_SET, FI_CANNOT_VERIFY},
        {FIDO_ERR_PIN_POLICY_VIOLATION, FI_PIN_POLICY},
        {FIDO_ERR_UV_INVALID, FI_FINGERPRINT_WRONG},
        {FIDO_ERR_UV_BLOCKED, FI_FINGERPRINT_WRONG},
        {FIDO_ERR_ACTION_TIMEOUT, FI_NO_TOUCH},
        {FIDO_ERR_USER_ACTION_TIMEOUT, FI_NO_TOUCH},
        {FIDO_ERR_OPERATION_DENIED, FI_NO_TOUCH},
        /* We never read the reply to a cancel of ours, so another program has cut in. */
        {FIDO_ERR_KEEPALIVE_CANCEL, FI_KEY_BUSY},
        {FIDO_ERR_NO_CREDENTIALS, FI_FOREIGN_KEY},
        {FIDO_ERR_UNSUPPORTED_ALGORITHM, FI_SUITE_UNSUPPORTED},
        {FIDO_ERR_CHANNEL_BUSY, FI_KEY_BUSY},
    };

    for (size_t i = 0; i < FI_COUNT(meanings); i++) {
        if (meanings[i].error == error)
            return meanings[i].reason;
    }
    return FI_KEY_FAULT;
}

struct fi_event worker_failure(const struct worker *worker, int error)
{
    if (worker->link->broken)
        return fi_event_error(worker->link->trouble);
    struct fi_event event = fi_event_error(reason_for(error));
    if (event.reason == FI_PIN_WRONG || event.reason == FI_PIN_NEEDED)
        event.tries = worker_pin_tries(worker);
    return event;
}

static uint8_t abilities(const struct worker *worker)
{
    const fido_dev_t *const device = worker->device;

    return (uint8_t)(FI_KEY_ANSWERED | (fido_dev_supports_pin(device) ? FI_KEY_TAKES_PIN : 0) |
                     (fido_dev_has_pin(device) ? FI_KEY_HAS_PIN : 0) |
                     (fido_dev_has_uv(device) ? FI_KEY_HAS_FINGERPRINT : 0) |
                     (worker->guessed ? FI_KEY_MAY_HIDE : 0));
}

static struct fi_event examine(struct worker *worker)
{
    const struct fi_request *const request = worker->request;
    const int error = fido_dev_open(worker->device, "key");
    struct fi_event report = fi_event_of(FI_EVENT_KEY);
    enum fi_reason reason;

    /* When getInfo fails libfido2 carries on as if the key spoke U2F, so ask the link too. */
    if (error != FIDO_OK || worker->link->broken)
        return worker_failure(worker, error);
    if (!worker_probe(worker, &reason))
        return fi_event_error(reason);
    report.credential = worker->found;
    report.abilities = abilities(worker);
    if (request->operation != FI_OPERATION_PROVE || worker->pin_follows ||
        (worker->found != FI_UNKNOWN && must_verify(request, worker->found)))
        report.tries = worker_pin_tries(worker);
    return worker->link->broken ? fi_event_error(worker->link->trouble) : report;
}

static struct fi_event obey(struct worker *worker, const struct fi_event *command)
{
    const bool has_pin = command->type == FI_EVENT_PIN || command->type == FI_EVENT_NEW_PIN;
    const char *const pin = has_pin ? command->text : NULL;
    const bool fingerprint = command->type == FI_EVENT_FINGERPRINT;

    /* The PIN protocol needs this; OpenSSL 3.0 crashes if it runs out of memory on first use. */
    if ((has_pin || fingerprint) && OSSL_LIB_CTX_get0_global_default() == NULL)
        return fi_event_error(FI_SYSTEM_ERROR);
    if (command->type == FI_EVENT_NEW_PIN) {
        const int error = fido_dev_set_pin(worker->device, pin, NULL);
        if (error != FIDO_OK)
            return worker_failure(worker, error);
    }
    /* After a PIN the cue waits for the key, so that a wrong PIN does not ask for a touch. */
    worker->link->cue_when_blinking = has_pin;
    if (worker->request->operation == FI_OPERATION_CREATE)
        return worker_create(worker, pin, fingerprint);
    return worker_sign(worker, pin, fingerprint);
}

static struct fi_event serve(struct worker *worker, int broker)
{
    struct fi_event event = examine(worker);

    if (event.type != FI_EVENT_KEY)
        return event;
    if (!fi_event_send(broker, &event) || fi_event_receive(broker, &event, -1) != FI_RECEIVED)
        _exit(0);
    struct fi_event result = obey(worker, &event);
    result.abilities = abilities(worker);
    if (event.type == FI_EVENT_NEW_PIN)
        result.abilities |= FI_KEY_HAS_PIN;
    sodium_memzero(&event, sizeof event);
    /* Neither a timeout nor closing the device stops a key blinking. */
    if (worker->link->broken)
        fido_dev_cancel(worker->device);
    return result;
}

void worker_main(int device, int broker, const struct fi_request *request, bool pin_follows)
{
    struct worker worker = {.request = request, .pin_follows = pin_follows, .found = FI_UNKNOWN};
    struct fi_event result = fi_event_error(FI_SYSTEM_ERROR);

    if (sandbox_enter() && (worker.device = fido_dev_new()) != NULL &&
        (worker.link = link_attach(worker.device, device, broker)) != NULL)
        result = serve(&worker, broker);
    fi_event_send(broker, &result);
    _exit(0);
}
