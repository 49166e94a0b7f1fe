/* Getting the key's signature and turning it into a proof. The signature goes no further. */
#include "pam_facein/prover/worker.h"

#include <sodium.h>
#include <string.h>

#define FINGERPRINT_TRIES 3
#define CBOR_HEADER_SIZE 2 /* libfido2 1.12 gives the authenticator data only in its wrapping */

fido_assert_t *assertion_request(const char *rp_id, const struct fi_message *message)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    fido_assert_t *request = fido_assert_new();

    if (request == NULL || crypto_hash_sha256(digest, message->bytes, sizeof message->bytes) != 0 ||
        fido_assert_set_clientdata_hash(request, digest, sizeof digest) != FIDO_OK ||
        fido_assert_set_rp(request, rp_id) != FIDO_OK)
        fido_assert_free(&request);
    return request;
}

bool assertion_read(struct fi_assertion *out, const fido_assert_t *reply, size_t index)
{
    *out = (struct fi_assertion){
        .flags = fido_assert_flags(reply, index),
        .counter = fido_assert_sigcount(reply, index),
        .signature = {fido_assert_sig_ptr(reply, index), fido_assert_sig_len(reply, index)},
    };
    return out->signature.data != NULL &&
           fido_assert_authdata_len(reply, index) == CBOR_HEADER_SIZE + FI_AUTH_DATA_SIZE;
}

/* The credentials that the key may sign with: the one it owned to, or those it may be hiding. */
static const struct fi_credential *candidate(const struct worker *worker, size_t index)
{
    const struct fi_credential *const other = &worker->request->credentials->items[index];

    if (index == worker->found)
        return &worker->credential;
    if (worker->guessed && may_be_hidden(other) && other->resident == worker->credential.resident &&
        strcmp(other->rp_id, worker->credential.rp_id) == 0)
        return other;
    return NULL;
}

static struct fi_event prove(const struct worker *worker, const fido_assert_t *reply)
{
    const struct fi_request *const request = worker->request;
    struct fi_event event = fi_event_of(FI_EVENT_PROOF);

    for (size_t statement = 0; statement < fido_assert_count(reply); statement++) {
        for (size_t i = 0; i < request->credentials->count; i++) {
            const struct fi_credential *const credential = candidate(worker, i);
            struct fi_assertion assertion;
            struct fi_proof proof;

            if (credential != NULL && assertion_read(&assertion, reply, statement) &&
                fi_proof_make(&proof, credential, &request->challenge, &request->binding,
                              &assertion) &&
                fi_proof_format(&proof, event.text))
                return event;
        }
    }
    return fi_event_error(FI_BAD_SIGNATURE);
}

static int ask(const struct worker *worker, const char *pin, bool fingerprint,
               struct fi_event *result)
{
    const struct fi_request *const request = worker->request;
    struct fi_message message;

    if (!fi_message_build(&message, &request->challenge, &request->binding))
        return FIDO_ERR_INTERNAL;
    fido_assert_t *reply = assertion_request(worker->credential.rp_id, &message);
    int error = reply != NULL
                    ? fido_assert_set_uv(reply, fingerprint ? FIDO_OPT_TRUE : FIDO_OPT_OMIT)
                    : FIDO_ERR_INTERNAL;
    for (size_t i = 0; error == FIDO_OK && i < request->credentials->count; i++) {
        const struct fi_credential *const credential = candidate(worker, i);
        if (credential != NULL && credential->handle_length > 0)
            error = fido_assert_allow_cred(reply, credential->handle, credential->handle_length);
    }
    if (error == FIDO_OK)
        error = fido_dev_get_assert(worker->device, reply, pin);
    if (error == FIDO_OK)
        *result = prove(worker, reply);
    fido_assert_free(&reply); /* which wipes the signature */
    return error;
}

/* CTAP 2.0 keys have only general words for a finger that they do not know. */
static bool finger_refused(int error)
{
    return error == FIDO_ERR_UV_INVALID || error == FIDO_ERR_UV_BLOCKED ||
           error == FIDO_ERR_OPERATION_DENIED || error == FIDO_ERR_PIN_AUTH_INVALID;
}

struct fi_event worker_sign(struct worker *worker, const char *pin, bool fingerprint)
{
    struct fi_event result = fi_event_error(FI_KEY_FAULT);

    if (worker->found == FI_UNKNOWN)
        return result;
    int error = ask(worker, pin, fingerprint, &result);
    for (int tries = 1; fingerprint && error == FIDO_ERR_UV_INVALID && tries < FINGERPRINT_TRIES;
         tries++)
        error = ask(worker, pin, fingerprint, &result);
    if (fingerprint && finger_refused(error))
        error = fido_dev_has_pin(worker->device) ? FIDO_ERR_PIN_REQUIRED : FIDO_ERR_UV_INVALID;
    return error == FIDO_OK ? result : worker_failure(worker, error);
}
