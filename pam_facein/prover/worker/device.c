#include "pam_facein/prover/worker/device.h"

#include <string.h>

#include "common/base/clock.h"

/* No key is known to give up on a touch in under 15 s. */
#define LEAST_KEY_TIMEOUT_MS 14500

static struct traits traits_in(const fido_cbor_info_t *info)
{
    char *const *const names = fido_cbor_info_options_name_ptr(info);
    const bool *const values = fido_cbor_info_options_value_ptr(info);
    const uint64_t shortest_pin = fido_cbor_info_minpinlen(info);
    struct traits traits = {.list_count = fido_cbor_info_maxcredcntlst(info),
                            .message_size = fido_cbor_info_maxmsgsiz(info),
                            .is_full = fido_cbor_info_rk_remaining(info) == 0,
                            .shortest_pin = shortest_pin < FI_PIN_SIZE ? (uint8_t)shortest_pin : 0};

    for (size_t i = 0; i < fido_cbor_info_options_len(info); i++) {
        if (strcmp(names[i], "alwaysUv") == 0)
            traits.always_verifies = values[i];
        else if (strcmp(names[i], "bioEnroll") == 0 ||
                 strcmp(names[i], "userVerificationMgmtPreview") == 0)
            traits.has_sensor = true;
        else if (strcmp(names[i], "rk") == 0)
            traits.stores = values[i];
    }
    for (size_t i = 0; i < fido_cbor_info_extensions_len(info); i++) {
        if (strcmp(fido_cbor_info_extensions_ptr(info)[i], "hmac-secret") == 0)
            traits.has_hmac_secret = true;
    }
    return traits;
}

int worker_open(struct worker *worker)
{
    int error = fido_dev_open(worker->device, "key");

    if (error != FIDO_OK || !fido_dev_is_fido2(worker->device))
        return error;
    /* hid.c answers this request from what the key said when it was opened. */
    fido_cbor_info_t *info = fido_cbor_info_new();
    error = info != NULL ? fido_dev_get_cbor_info(worker->device, info) : FIDO_ERR_INTERNAL;
    if (error == FIDO_OK)
        worker->traits = traits_in(info);
    fido_cbor_info_free(&info);
    return error;
}

bool worker_has_screen(const struct worker *worker)
{
    return fido_dev_has_uv(worker->device) && !worker->traits.has_sensor;
}

uint8_t worker_pin_tries(const struct worker *worker)
{
    int tries;

    if (!fido_dev_has_pin(worker->device) ||
        fido_dev_get_retry_count(worker->device, &tries) != FIDO_OK || tries < 0)
        return FI_UNKNOWN;
    return tries < FI_UNKNOWN ? (uint8_t)tries : FI_UNKNOWN - 1;
}

/* libfido2 has no call for this step alone, but begins with it when asked for hmac-secret. */
void worker_begin_key_agreement(const struct worker *worker)
{
    static const uint8_t no_hash[32];
    fido_assert_t *request = fido_assert_new();

    worker->link->sending_ahead = true;
    if (request != NULL && fido_assert_set_rp(request, "") == FIDO_OK &&
        fido_assert_set_clientdata_hash(request, no_hash, sizeof no_hash) == FIDO_OK &&
        fido_assert_set_extensions(request, FIDO_EXT_HMAC_SECRET) == FIDO_OK)
        fido_dev_get_assert(worker->device, request, NULL);
    worker->link->sending_ahead = false;
    fido_assert_free(&request);
}

/*
 * OPERATION_DENIED is the timeout of some keys and the Reject of others. A person who has said no
 * must not be asked again, so it counts as a timeout only where it can hardly be anything else.
 */
static bool tired_of_waiting(const struct worker *worker, int error, bool waited_long)
{
    if (error == FIDO_ERR_OPERATION_DENIED)
        return waited_long && !worker_has_screen(worker);
    return (error == FIDO_ERR_ACTION_TIMEOUT || error == FIDO_ERR_USER_ACTION_TIMEOUT) &&
           (waited_long || worker->link->exchange.blinked);
}

/* The broker ends these retries by hanging up, when the user's own timeout has passed. */
int worker_persist(const struct worker *worker, int (*request)(void *context), void *context)
{
    for (;;) {
        const int64_t long_wait = fi_deadline_in(LEAST_KEY_TIMEOUT_MS);
        const int error = request(context);

        if (!tired_of_waiting(worker, error, fi_deadline_passed(long_wait)))
            return error;
    }
}

enum fi_reason worker_reason(int error)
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
        {FIDO_ERR_OPERATION_DENIED, FI_KEY_REFUSED},
        /* We never read the reply to a cancel of ours, so another program has cut in. */
        {FIDO_ERR_KEEPALIVE_CANCEL, FI_KEY_BUSY},
        {FIDO_ERR_NO_CREDENTIALS, FI_FOREIGN_KEY},
        {FIDO_ERR_INVALID_SIG, FI_BAD_SIGNATURE},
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
    struct fi_event event = fi_event_error(worker_reason(error));
    if (event.reason == FI_PIN_WRONG || event.reason == FI_PIN_NEEDED)
        event.tries = worker_pin_tries(worker);
    return event;
}
