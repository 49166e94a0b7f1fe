/*
 * Asking a key, with no touch, which of the credentials it holds.
 *
 * The key answers with a real signature, so the message is random and has nothing to do with the
 * challenge. Credentials go in as few requests as the key allows: each costs it tens of
 * milliseconds.
 */
#include "pam_facein/prover/worker.h"

#include <string.h>

#include "common/random.h"

#define REQUEST_OVERHEAD 384 /* the RP ID, the hash and the options */
#define HANDLE_OVERHEAD 24
#define LEAST_MESSAGE_SIZE 1024

struct probe {
    struct worker *worker;
    struct fi_message message;
    uint64_t batch_count;
    uint64_t batch_bytes;
    bool asked[FI_CREDENTIALS_MAX];
    bool forged;
};

struct batch {
    uint8_t members[FI_CREDENTIALS_MAX];
    size_t count;
};

bool may_be_hidden(const struct fi_credential *credential)
{
    /*
     * OpenSSH makes its verify-required keys with credProtect level 3, and level 2 hides a resident
     * credential. A guess may send the PIN to a stranger's key, so none is made for other kinds.
     */
    return credential->always_verify &&
           (fi_credential_is_openssh(credential) || credential->resident);
}

static const struct fi_credential *credential_at(const struct probe *probe, size_t index)
{
    return &probe->worker->request->credentials->items[index];
}

/* The link answers this from what the key said when it was opened. */
static void learn_limits(struct probe *probe)
{
    fido_cbor_info_t *info = fido_cbor_info_new();

    if (info != NULL && fido_dev_get_cbor_info(probe->worker->device, info) == FIDO_OK) {
        const uint64_t size = fido_cbor_info_maxmsgsiz(info);
        probe->batch_count = fido_cbor_info_maxcredcntlst(info);
        probe->batch_bytes =
            (size > LEAST_MESSAGE_SIZE ? size : LEAST_MESSAGE_SIZE) - REQUEST_OVERHEAD;
    }
    fido_cbor_info_free(&info);
}

static struct batch gather(struct probe *probe, size_t first)
{
    const struct fi_credential *const leader = credential_at(probe, first);
    struct batch batch = {.members = {(uint8_t)first}, .count = 1};
    uint64_t bytes = leader->handle_length + HANDLE_OVERHEAD;

    for (size_t i = first + 1; i < probe->worker->request->credentials->count; i++) {
        const struct fi_credential *const next = credential_at(probe, i);

        if (probe->asked[i] || next->resident != leader->resident ||
            (!next->resident && next->handle_length == 0) ||
            strcmp(next->rp_id, leader->rp_id) != 0)
            continue;
        bytes += next->handle_length + HANDLE_OVERHEAD;
        if (!leader->resident && (batch.count >= probe->batch_count || bytes > probe->batch_bytes))
            break;
        probe->asked[i] = true;
        batch.members[batch.count++] = (uint8_t)i;
    }
    return batch;
}

static bool signed_by(const struct probe *probe, const fido_assert_t *reply, size_t statement,
                      const struct fi_credential *credential)
{
    struct fi_assertion assertion;
    return assertion_read(&assertion, reply, statement) &&
           fi_assertion_valid(&assertion, credential, &probe->message);
}

static void settle_on(struct worker *worker, uint8_t index, struct fi_bytes handle)
{
    worker->found = index;
    worker->credential = worker->request->credentials->items[index];
    if (worker->credential.resident && handle.length > 0 && handle.length <= FI_HANDLE_MAX) {
        memcpy(worker->credential.handle, handle.data, handle.length);
        worker->credential.handle_length = handle.length;
    }
}

static bool matches(struct probe *probe, const fido_assert_t *reply, size_t statement,
                    uint8_t index, bool alone)
{
    const struct fi_request *const request = probe->worker->request;
    const struct fi_credential *const credential = credential_at(probe, index);
    const struct fi_bytes named = {fido_assert_id_ptr(reply, statement),
                                   fido_assert_id_len(reply, statement)};

    if (credential->resident)
        return signed_by(probe, reply, statement, credential);
    if (!alone &&
        !fi_bytes_equal(named, (struct fi_bytes){credential->handle, credential->handle_length}))
        return false;
    /* Any device can say yes. One that may be sent the PIN has to show that it is the key. */
    if (request->operation == FI_OPERATION_PROVE && request->pin_mode == FI_PIN_MODE_NEVER)
        return true;
    const bool genuine = signed_by(probe, reply, statement, credential);
    probe->forged = probe->forged || !genuine;
    return genuine;
}

static void identify(struct probe *probe, const struct batch *batch, const fido_assert_t *reply)
{
    for (size_t statement = 0; statement < fido_assert_count(reply); statement++) {
        for (size_t i = 0; i < batch->count; i++) {
            if (matches(probe, reply, statement, batch->members[i], batch->count == 1)) {
                settle_on(probe->worker, batch->members[i],
                          (struct fi_bytes){fido_assert_id_ptr(reply, statement),
                                            fido_assert_id_len(reply, statement)});
                return;
            }
        }
    }
}

static int ask(struct probe *probe, const struct batch *batch)
{
    struct worker *const worker = probe->worker;
    fido_assert_t *reply =
        assertion_request(credential_at(probe, batch->members[0])->rp_id, &probe->message);
    int error = reply != NULL ? fido_assert_set_up(reply, FIDO_OPT_FALSE) : FIDO_ERR_INTERNAL;

    for (size_t i = 0; error == FIDO_OK && i < batch->count; i++) {
        const struct fi_credential *const credential = credential_at(probe, batch->members[i]);
        if (!credential->resident)
            error = fido_assert_allow_cred(reply, credential->handle, credential->handle_length);
    }
    if (error == FIDO_OK)
        error = fido_dev_get_assert(worker->device, reply, NULL);
    if (error == FIDO_OK)
        identify(probe, batch, reply);
    else if (error == FIDO_ERR_USER_PRESENCE_REQUIRED && !fido_dev_is_fido2(worker->device))
        settle_on(worker, batch->members[0], fi_bytes_of("")); /* U2F's way to say yes */
    fido_assert_free(&reply);
    return error;
}

static bool searching(const struct worker *worker)
{
    return worker->found == FI_UNKNOWN && !worker->link->broken;
}

/* Some keys refuse a whole list over one handle of another make's length. */
static int ask_or_split(struct probe *probe, const struct batch *batch)
{
    int error = ask(probe, batch);

    if (error == FIDO_OK || error == FIDO_ERR_NO_CREDENTIALS || batch->count == 1)
        return error;
    for (size_t i = 0; i < batch->count && searching(probe->worker); i++)
        error = ask(probe, &(struct batch){.members = {batch->members[i]}, .count = 1});
    return error;
}

static void guess(struct worker *worker)
{
    const struct fi_credentials *const list = worker->request->credentials;

    if (worker->request->operation != FI_OPERATION_PROVE ||
        !fido_dev_supports_cred_prot(worker->device))
        return;
    for (size_t i = 0; i < list->count && !worker->guessed; i++) {
        worker->guessed = may_be_hidden(&list->items[i]);
        if (worker->guessed)
            settle_on(worker, (uint8_t)i, fi_bytes_of(""));
    }
}

bool worker_probe(struct worker *worker, enum fi_reason *reason)
{
    const struct fi_credentials *const list = worker->request->credentials;
    struct probe probe = {.worker = worker};
    bool garbled = false;

    *reason = FI_SYSTEM_ERROR;
    if (!fi_random(probe.message.bytes, sizeof probe.message.bytes))
        return false;
    if (list->count > 1 && fido_dev_is_fido2(worker->device))
        learn_limits(&probe);
    for (size_t i = 0; i < list->count && searching(worker); i++) {
        if (probe.asked[i] || (!list->items[i].resident && list->items[i].handle_length == 0))
            continue;
        const struct batch batch = gather(&probe, i);
        const int error = ask_or_split(&probe, &batch);
        garbled = garbled || (error <= FIDO_ERR_RX && error >= FIDO_ERR_RX_INVALID_CBOR);
    }
    *reason = worker->link->broken ? worker->link->trouble
              : probe.forged       ? FI_BAD_SIGNATURE
                                   : FI_KEY_FAULT;
    if (worker->link->broken || (searching(worker) && (probe.forged || garbled)))
        return false;
    if (searching(worker))
        guess(worker);
    return true;
}
