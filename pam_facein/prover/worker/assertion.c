#include "pam_facein/prover/worker/assertion.h"

#include <sodium.h>
#include <string.h>

#define REQUEST_OVERHEAD 384 /* the RP ID, the hash and the options */
#define HANDLE_OVERHEAD 24
#define LEAST_MESSAGE_SIZE 1024

static const struct fi_credential *credential_at(const struct worker *worker, size_t index)
{
    const bool found = worker->answer.verdict == FI_MINE && worker->answer.credential == index;
    return found ? &worker->found : &worker->request->credentials->items[index];
}

static bool is_several(uint64_t set)
{
    return (set & (set - 1)) != 0;
}

/* Each request costs a key tens of milliseconds, so it gets all that may go together. */
static uint64_t next_batch(const struct question *question)
{
    const struct worker *const worker = question->worker;
    const struct traits *const traits = &worker->traits;
    const size_t first = (size_t)__builtin_ctzll(question->left);
    const struct fi_credential *const leader = credential_at(worker, first);
    const uint64_t room =
        traits->message_size > LEAST_MESSAGE_SIZE ? traits->message_size : LEAST_MESSAGE_SIZE;
    uint64_t batch = CREDENTIAL_BIT(first);
    uint64_t bytes = REQUEST_OVERHEAD + leader->handle_length + HANDLE_OVERHEAD;
    uint64_t count = 1;

    if ((question->singly & batch) != 0)
        return batch;
    for (size_t i = first + 1; i < worker->request->credentials->count; i++) {
        const struct fi_credential *const next = credential_at(worker, i);

        if ((question->left & ~question->singly & CREDENTIAL_BIT(i)) == 0 ||
            next->resident != leader->resident || strcmp(next->rp_id, leader->rp_id) != 0)
            continue;
        bytes += next->handle_length + HANDLE_OVERHEAD;
        if (!leader->resident && (++count > traits->list_count || bytes > room))
            break;
        batch |= CREDENTIAL_BIT(i);
    }
    return batch;
}

static bool describe(fido_assert_t *request, const struct question *question)
{
    const struct worker *const worker = question->worker;
    const struct holder *const holder = question->holder;
    const char *const rp_id =
        credential_at(worker, (size_t)__builtin_ctzll(question->batch))->rp_id;
    const bool by_key = holder != NULL && holder->by_key;
    uint8_t digest[crypto_hash_sha256_BYTES];
    bool ok =
        crypto_hash_sha256(digest, question->message.bytes, sizeof question->message.bytes) == 0 &&
        fido_assert_set_clientdata_hash(request, digest, sizeof digest) == FIDO_OK &&
        fido_assert_set_rp(request, rp_id) == FIDO_OK &&
        fido_assert_set_up(request, holder != NULL ? FIDO_OPT_OMIT : FIDO_OPT_FALSE) == FIDO_OK &&
        fido_assert_set_uv(request, by_key ? FIDO_OPT_TRUE : FIDO_OPT_OMIT) == FIDO_OK;

    for (size_t i = 0; ok && i < worker->request->credentials->count; i++) {
        const struct fi_credential *const credential = credential_at(worker, i);
        if ((question->batch & CREDENTIAL_BIT(i)) != 0 && credential->handle_length > 0)
            ok = fido_assert_allow_cred(request, credential->handle, credential->handle_length) ==
                 FIDO_OK;
    }
    return ok;
}

static bool accept_any(const struct question *question, const fido_assert_t *reply, size_t number)
{
    const struct worker *const worker = question->worker;
    const bool several = is_several(question->batch);
    struct statement statement = {
        .handle = {fido_assert_id_ptr(reply, number), fido_assert_id_len(reply, number)},
        .assertion = {.flags = fido_assert_flags(reply, number),
                      .counter = fido_assert_sigcount(reply, number),
                      .signature = {fido_assert_sig_ptr(reply, number),
                                    fido_assert_sig_len(reply, number)}},
    };

    if (statement.assertion.signature.data == NULL ||
        fido_assert_authdata_len(reply, number) != CBOR_HEADER_SIZE + FI_AUTH_DATA_SIZE)
        return false;
    for (uint8_t i = 0; i < worker->request->credentials->count; i++) {
        const struct fi_credential *const credential = credential_at(worker, i);
        const struct fi_bytes handle = {credential->handle, credential->handle_length};
        const bool names_another = handle.length > 0 && statement.handle.length > 0 &&
                                   !fi_bytes_equal(statement.handle, handle);

        if ((question->batch & CREDENTIAL_BIT(i)) == 0 || (several && names_another))
            continue;
        statement.index = i;
        statement.credential = credential;
        statement.only_choice = !several && !names_another && handle.length > 0;
        if (question->accept(question, &statement))
            return true;
    }
    return false;
}

static int ask_batch(void *context)
{
    const struct question *const question = context;
    const char *const pin = question->holder != NULL ? question->holder->pin : NULL;
    fido_assert_t *reply = fido_assert_new();
    const int error = reply != NULL && describe(reply, question)
                          ? fido_dev_get_assert(question->worker->device, reply, pin)
                          : FIDO_ERR_INTERNAL;
    bool accepted = false;

    for (size_t i = 0; error == FIDO_OK && !accepted && i < fido_assert_count(reply); i++)
        accepted = accept_any(question, reply, i);
    fido_assert_free(&reply); /* which wipes the signature */
    return error == FIDO_OK && !accepted ? FIDO_ERR_INVALID_SIG : error;
}

/* A key takes every handle of its own making. Some refuse a whole list over one that is not. */
static bool objects_to_handle(int error)
{
    return error == FIDO_ERR_INVALID_CREDENTIAL || error == FIDO_ERR_INVALID_LENGTH ||
           error == FIDO_ERR_LIMIT_EXCEEDED || error == FIDO_ERR_REQUEST_TOO_LARGE;
}

int question_ask_next(struct question *question)
{
    int error;

    do {
        question->batch = next_batch(question);
        question->left &= ~question->batch;
        error = question->holder != NULL ? worker_persist(question->worker, ask_batch, question)
                                         : ask_batch(question);
    } while (objects_to_handle(error) && question_split(question));
    return objects_to_handle(error) ? FIDO_ERR_NO_CREDENTIALS : error;
}

bool question_split(struct question *question)
{
    if (!is_several(question->batch))
        return false;
    question->left |= question->batch;
    question->singly |= question->batch;
    return true;
}

int question_ask_holder(struct question *question)
{
    int error = FIDO_ERR_NO_CREDENTIALS;

    question->left = question->worker->candidates;
    while ((error == FIDO_ERR_NO_CREDENTIALS && question->left != 0) ||
           (error == FIDO_ERR_INVALID_SIG && question_split(question)))
        error = question_ask_next(question);
    return error;
}
