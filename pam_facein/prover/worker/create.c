/*
 * Having the key make a credential. Its attestation is not examined: the caller goes on to demand
 * a proof with the new credential, and that is the test that matters.
 */
#include "pam_facein/prover/worker/device.h"

#include "common/base/random.h"
#include "common/formats/credential_line.h"

/* A stored credential replaces another with the same user id, so no two may share one. */
#define USER_ID_SIZE 16

struct creation {
    const struct worker *worker;
    const struct holder *holder;
    bool stored;
    struct fi_event result;
};

static bool describe(fido_cred_t *wish, const struct creation *creation)
{
    const struct fi_request *const request = creation->worker->request;
    const int extensions = creation->worker->traits.has_hmac_secret ? FIDO_EXT_HMAC_SECRET : 0;
    uint8_t user_id[USER_ID_SIZE];
    uint8_t digest[32];

    return fi_random(user_id, sizeof user_id) && fi_random(digest, sizeof digest) &&
           fido_cred_set_type(wish, request->suite->cose_algorithm) == FIDO_OK &&
           fido_cred_set_clientdata_hash(wish, digest, sizeof digest) == FIDO_OK &&
           fido_cred_set_rp(wish, FI_RP_ID, "FaceIn") == FIDO_OK &&
           fido_cred_set_user(wish, user_id, sizeof user_id, request->challenge.user,
                              creation->stored ? request->label : NULL, NULL) == FIDO_OK &&
           fido_cred_set_extensions(wish, extensions) == FIDO_OK &&
           fido_cred_set_rk(wish, creation->stored ? FIDO_OPT_TRUE : FIDO_OPT_OMIT) == FIDO_OK &&
           fido_cred_set_uv(wish, creation->holder->by_key ? FIDO_OPT_TRUE : FIDO_OPT_OMIT) ==
               FIDO_OK;
}

static struct fi_event report(const fido_cred_t *made)
{
    struct fi_event event = fi_event_of(FI_EVENT_CREDENTIAL);
    struct fi_credential credential;

    return worker_read_credential(&credential, made) &&
                   fi_credential_format(&credential, event.text)
               ? event
               : fi_event_error(FI_KEY_FAULT);
}

static int make(void *context)
{
    struct creation *const creation = context;
    fido_cred_t *made = fido_cred_new();
    const int error =
        made != NULL && describe(made, creation)
            ? fido_dev_make_cred(creation->worker->device, made, creation->holder->pin)
            : FIDO_ERR_INTERNAL;

    if (error == FIDO_OK)
        creation->result = report(made);
    fido_cred_free(&made);
    return error;
}

/* Room is spent only on a credential that can be got back, and EdDSA needs management for that. */
static int decide_to_store(struct creation *creation)
{
    const struct worker *const worker = creation->worker;

    creation->stored = fi_traits(worker->request->operation)->stores && worker->traits.stores &&
                       !worker->traits.is_full;
    if (!creation->stored || worker->request->suite == &fi_es256)
        return FIDO_OK;
    const int error = worker_try_management(worker, creation->holder->pin);
    creation->stored = error == FIDO_OK;
    return worker_reason(error) == FI_KEY_FAULT ? FIDO_OK : error;
}

static bool will_not_store(int error)
{
    return error == FIDO_ERR_KEY_STORE_FULL || error == FIDO_ERR_LIMIT_EXCEEDED ||
           error == FIDO_ERR_UNSUPPORTED_OPTION;
}

struct fi_event worker_create(const struct worker *worker, const struct holder *holder)
{
    struct creation creation = {.worker = worker, .holder = holder};

    if (!fido_dev_is_fido2(worker->device) && worker->request->suite != &fi_es256)
        return fi_event_error(FI_SUITE_UNSUPPORTED);
    int error = decide_to_store(&creation);
    if (error == FIDO_OK)
        error = worker_persist(worker, make, &creation);
    /* Most keys say that they are full only after the touch, so the user is cued for another. */
    if (creation.stored && will_not_store(error)) {
        creation.stored = false;
        worker->link->cue_when_blinking |= worker->link->exchange.blinked;
        error = worker_persist(worker, make, &creation);
    }
    if (error != FIDO_OK)
        return worker_failure(worker, error);
    if (creation.stored && creation.result.type == FI_EVENT_CREDENTIAL) {
        struct fi_event news = creation.result;
        news.type = FI_EVENT_STORED;
        fi_event_send(worker->link->broker, &news);
    }
    return creation.result;
}
