/*
 * Having the key make a credential. Its attestation is not examined: the caller goes on to demand
 * a proof with the new credential, and that is the test that matters.
 */
#include "pam_facein/prover/worker/device.h"

#include "common/base/random.h"
#include "common/formats/passkey.h"

#define USER_ID_SIZE 16

struct creation {
    const struct worker *worker;
    const struct holder *holder;
    struct fi_event result;
};

static bool describe(fido_cred_t *wish, const struct worker *worker, bool by_key)
{
    const struct fi_request *const request = worker->request;
    const int extensions = worker->traits.has_hmac_secret ? FIDO_EXT_HMAC_SECRET : 0;
    uint8_t user_id[USER_ID_SIZE];
    uint8_t digest[32];

    return fi_random(user_id, sizeof user_id) && fi_random(digest, sizeof digest) &&
           fido_cred_set_type(wish, request->suite->cose_algorithm) == FIDO_OK &&
           fido_cred_set_clientdata_hash(wish, digest, sizeof digest) == FIDO_OK &&
           fido_cred_set_rp(wish, FI_RP_ID, "FaceIn") == FIDO_OK &&
           fido_cred_set_user(wish, user_id, sizeof user_id, request->challenge.user, NULL, NULL) ==
               FIDO_OK &&
           fido_cred_set_extensions(wish, extensions) == FIDO_OK &&
           fido_cred_set_uv(wish, by_key ? FIDO_OPT_TRUE : FIDO_OPT_OMIT) == FIDO_OK;
}

static struct fi_event report(const fido_cred_t *made, const struct fi_suite *suite)
{
    struct fi_credential credential = {.rp_id = FI_RP_ID, .label = "key"};
    struct fi_writer handle = fi_writer_over(credential.handle, sizeof credential.handle);
    const struct fi_bytes key = {fido_cred_pubkey_ptr(made), fido_cred_pubkey_len(made)};
    struct fi_event event = fi_event_of(FI_EVENT_CREDENTIAL);
    struct fi_fault fault;

    fi_write_raw(&handle, fido_cred_id_ptr(made), fido_cred_id_len(made));
    credential.handle_length = handle.length;
    if (handle.length == 0 || !fi_passkey_set_raw_key(&credential, suite, key, &fault) ||
        !fi_credential_format(&credential, event.text))
        return fi_event_error(FI_KEY_FAULT);
    return event;
}

static int make(void *context)
{
    struct creation *const creation = context;
    const struct worker *const worker = creation->worker;
    fido_cred_t *made = fido_cred_new();
    const int error = made != NULL && describe(made, worker, creation->holder->by_key)
                          ? fido_dev_make_cred(worker->device, made, creation->holder->pin)
                          : FIDO_ERR_INTERNAL;

    if (error == FIDO_OK)
        creation->result = report(made, worker->request->suite);
    fido_cred_free(&made);
    return error;
}

struct fi_event worker_create(const struct worker *worker, const struct holder *holder)
{
    struct creation creation = {.worker = worker, .holder = holder};

    if (!fido_dev_is_fido2(worker->device) && worker->request->suite != &fi_es256)
        return fi_event_error(FI_SUITE_UNSUPPORTED);
    const int error = worker_persist(worker, make, &creation);
    return error == FIDO_OK ? creation.result : worker_failure(worker, error);
}
