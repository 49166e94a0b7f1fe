#include "pam_facein/prover/worker/worker.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <sodium.h>
#include <unistd.h>

#include "pam_facein/prover/sandbox.h"
#include "pam_facein/prover/worker/assertion.h"

static bool must_verify(const struct worker *worker)
{
    const struct fi_request *const request = worker->request;
    bool must = request->challenge.verification_required || worker->traits.always_verifies ||
                worker->answer.because == FI_UNSURE_UNTIL_PIN;

    for (size_t i = 0; !must && i < request->credentials->count; i++)
        must = (worker->candidates & CREDENTIAL_BIT(i)) != 0 &&
               request->credentials->items[i].always_verify;
    return must;
}

static uint8_t abilities(const struct worker *worker)
{
    const fido_dev_t *const device = worker->device;

    return (uint8_t)((fido_dev_supports_pin(device) ? FI_KEY_TAKES_PIN : 0) |
                     (fido_dev_has_pin(device) ? FI_KEY_HAS_PIN : 0) |
                     (fido_dev_has_uv(device) ? FI_KEY_HAS_FINGERPRINT : 0) |
                     (worker_has_screen(worker) ? FI_KEY_HAS_SCREEN : 0) |
                     (must_verify(worker) ? FI_KEY_MUST_VERIFY : 0));
}

static struct fi_event report(const struct worker *worker, bool pin_follows)
{
    const bool tries_matter = pin_follows || !fi_traits(worker->request->operation)->signs_here ||
                              (worker->answer.verdict != FI_NOT_MINE && must_verify(worker));
    const uint8_t tries = tries_matter ? worker_pin_tries(worker) : FI_UNKNOWN;

    return worker->link->broken ? fi_event_error(worker->link->trouble)
                                : fi_event_key(worker->answer, abilities(worker), tries);
}

static struct fi_event probe_failure(struct worker *worker, int error)
{
    const struct fi_event failure = worker_failure(worker, error);
    const enum fi_reason reason = fi_event_reason(&failure);

    /* A blocked key can do no work, but it can still be described. */
    if ((reason == FI_PIN_BLOCKED || reason == FI_PIN_REPLUG) &&
        fi_traits(worker->request->operation)->describes_keys) {
        worker->answer = (struct fi_answer){FI_CANNOT_TELL, FI_UNKNOWN, reason};
        return report(worker, false);
    }
    return reason == FI_NO_TOUCH ? fi_event_error(FI_KEY_LOCKED) : failure;
}

static struct fi_event examine(struct worker *worker, bool pin_follows)
{
    int error = worker_open(worker);

    /* When getInfo fails libfido2 carries on as if the key spoke U2F, so ask the link too. */
    if (error != FIDO_OK || worker->link->broken)
        return worker_failure(worker, error);
    worker->link->may_be_locked = worker_has_screen(worker);
    worker->link->probing = true;
    error = worker_probe(worker);
    worker->link->probing = false;
    if (error != FIDO_OK)
        return probe_failure(worker, error);
    if (fi_traits(worker->request->operation)->may_set_pin) {
        struct fi_event rule = fi_event_of(FI_EVENT_OFFER_PIN);
        rule.detail = worker->traits.shortest_pin;
        fi_event_send(worker->link->broker, &rule);
    }
    return report(worker, pin_follows);
}

/* An error that means nothing in particular leaves a doubt as it was. */
static bool is_inconclusive(const struct worker *worker, const struct fi_event *failure)
{
    return worker->answer.because == FI_UNSURE_UNTIL_TOUCH && failure->type == FI_EVENT_ERROR &&
           fi_event_reason(failure) == FI_KEY_FAULT;
}

static struct fi_event recall_or_create(const struct worker *worker, const struct holder *holder)
{
    const struct fi_operation_traits *const traits = fi_traits(worker->request->operation);
    struct recollection found = {0};
    const int error = traits->recalls ? worker_recall(&found, worker, holder) : FIDO_OK;

    if (error != FIDO_OK)
        return worker_failure(worker, error);
    struct fi_event result = found.count == 0 && traits->result == FI_EVENT_CREDENTIAL
                                 ? worker_create(worker, holder)
                                 : fi_event_of(traits->result);
    if (found.incomplete && result.type != FI_EVENT_ERROR)
        result.reason = FI_UNSURE_HIDDEN;
    return result;
}

static struct fi_event create_unless_enrolled(struct worker *worker, const struct holder *holder)
{
    struct fi_event result;

    if (worker->answer.verdict == FI_CANNOT_TELL) {
        const int error = worker_identify(worker, holder);

        result = worker_failure(worker, error);
        if (error != FIDO_OK && error != FIDO_ERR_INVALID_SIG && !is_inconclusive(worker, &result))
            return result;
        worker->link->cue_when_blinking |= worker->link->exchange.blinked;
    }
    if (worker->answer.verdict == FI_MINE) {
        result = fi_event_error(FI_ALREADY_ENROLLED);
        result.credential = worker->answer.credential;
        return result;
    }
    result = recall_or_create(worker, holder);
    if (result.type == FI_EVENT_CREDENTIAL)
        result.abilities = fi_event_key(worker->answer, abilities(worker), FI_UNKNOWN).abilities |
                           (holder->pin != NULL ? FI_KEY_HAS_PIN : 0);
    return result;
}

static struct fi_event prove(struct worker *worker, const struct holder *holder)
{
    struct fi_event result;

    /* A touch that cannot serve for the proof is there to show whose key it is, before its PIN. */
    if (holder->pin == NULL && !holder->by_key && must_verify(worker)) {
        const int error = worker_identify(worker, holder);
        result = error == FIDO_OK ? report(worker, false) : worker_failure(worker, error);
    } else {
        result = worker_sign(worker, holder);
    }
    return is_inconclusive(worker, &result) ? fi_event_error(worker->answer.because) : result;
}

/* What libfido2 will need of OpenSSL, which takes milliseconds the first time. */
static bool load_pin_protocol(void)
{
    uint8_t noise;

    /* OpenSSL 3.0 crashes if it runs out of memory in making this on first use. */
    if (OSSL_LIB_CTX_get0_global_default() == NULL)
        return false;
    EVP_PKEY_CTX *const context = EVP_PKEY_CTX_new_id(EVP_PKEY_EC, NULL);
    const bool loaded = context != NULL && RAND_bytes(&noise, sizeof noise) == 1;
    EVP_PKEY_CTX_free(context);
    return loaded;
}

static struct fi_event change_pin(const struct worker *worker, const char *both)
{
    struct fi_span new_pin = fi_span_of(both);
    struct fi_span old;
    char old_pin[FI_PIN_SIZE];

    const int error =
        fi_span_split(&new_pin, FI_PINS_APART, &old) && fi_span_copy(old, old_pin, sizeof old_pin)
            ? fido_dev_set_pin(worker->device, new_pin.text, old_pin)
            : FIDO_ERR_INTERNAL;
    sodium_memzero(old_pin, sizeof old_pin);
    return error == FIDO_OK ? fi_event_of(FI_EVENT_DONE) : worker_failure(worker, error);
}

static struct fi_event obey(struct worker *worker, const struct fi_event *command)
{
    const bool has_pin = command->type == FI_EVENT_PIN || command->type == FI_EVENT_NEW_PIN;
    const struct holder holder = {has_pin ? command->text : NULL,
                                  command->type == FI_EVENT_FINGERPRINT};

    if ((has_pin || holder.by_key) && !load_pin_protocol())
        return fi_event_error(FI_SYSTEM_ERROR);
    if (command->type == FI_EVENT_NEW_PIN) {
        const int error = fido_dev_set_pin(worker->device, holder.pin, NULL);
        if (error != FIDO_OK)
            return worker_failure(worker, error);
    }
    if (worker->request->operation == FI_OPERATION_SET_PIN)
        return command->type == FI_EVENT_NEW_PIN ? fi_event_of(FI_EVENT_DONE)
                                                 : change_pin(worker, command->text);
    if (worker->request->operation == FI_OPERATION_GLANCE)
        return recall_or_create(worker, NULL);
    /* After a PIN the cue waits for the key, so that a wrong PIN does not ask for a touch. */
    worker->link->cue_when_blinking = has_pin;
    return fi_traits(worker->request->operation)->signs_here
               ? prove(worker, &holder)
               : create_unless_enrolled(worker, &holder);
}

static bool awaits_command(const struct fi_event *result)
{
    return result->type == FI_EVENT_KEY ||
           (result->type == FI_EVENT_ERROR && result->reason == FI_PIN_NEEDED);
}

static void await_command(const struct worker *worker, int broker, struct fi_event *command)
{
    for (;;) {
        if (fi_event_receive(broker, command, -1) != FI_RECEIVED)
            _exit(0);
        if (command->type != FI_EVENT_PIN_SOON)
            return;
        worker_begin_key_agreement(worker);
    }
}

static struct fi_event serve(struct worker *worker, int broker, bool pin_follows)
{
    struct fi_event result = examine(worker, pin_follows);
    bool may_be_waiting = worker->link->held;

    while (awaits_command(&result)) {
        struct fi_event command;

        if (!fi_event_send(broker, &result))
            _exit(0);
        /* The PIN protocol is loaded while the user types. */
        if (worker->candidates != 0 && fi_traits(worker->request->operation)->signs_here &&
            must_verify(worker) && !load_pin_protocol())
            return fi_event_error(FI_SYSTEM_ERROR);
        await_command(worker, broker, &command);
        result = obey(worker, &command);
        sodium_memzero(&command, sizeof command);
        may_be_waiting = true;
    }
    /* Neither a timeout nor closing the device stops a key blinking. */
    if (may_be_waiting && worker->link->broken)
        fido_dev_cancel(worker->device);
    return result;
}

void worker_main(int device, int broker, const struct fi_request *request, bool pin_follows)
{
    struct worker worker = {.request = request};
    struct fi_event result = fi_event_error(FI_SYSTEM_ERROR);

    if (sandbox_enter() && (worker.device = fido_dev_new()) != NULL &&
        (worker.link = link_attach(worker.device, device, broker)) != NULL)
        result = serve(&worker, broker, pin_follows);
    fi_event_send(broker, &result);
    _exit(0);
}
