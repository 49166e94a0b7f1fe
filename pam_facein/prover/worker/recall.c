/*
 * Getting back the credentials that a key stores for FaceIn, newest first.
 *
 * Credential management gives each whole, but needs the PIN and is not on every key. Otherwise the
 * key is twice asked to sign a random message with whatever it stores, and an ES256 public key
 * follows from the two signatures. Most keys do that with neither PIN nor touch.
 */
#include <fido.h>
#include <fido/credman.h>
#include <sodium.h>
#include <string.h>

#include "common/base/random.h"
#include "pam_facein/prover/worker/assertion.h"
#include "pam_facein/prover/worker/public_key.h"

/* The key's signatures, one with each stored credential, of one message. */
struct round {
    const struct worker *worker;
    const struct holder *holder;
    struct fi_message message;
    uint8_t digest[crypto_hash_sha256_BYTES];
    fido_assert_t *reply;
};

static void announce(struct recollection *found, const struct worker *worker,
                     struct fi_credential *credential, const char *user, const char *label)
{
    struct fi_event event = fi_event_of(FI_EVENT_STORED);
    struct fi_fault ignored;

    if (label == NULL || !fi_credential_set_label(credential, fi_span_of(label), &ignored))
        strcpy(credential->label, FI_DEFAULT_LABEL);
    if (user != NULL && strcmp(user, worker->request->challenge.user) != 0)
        event.detail = FI_FOR_ANOTHER_NAME;
    if (found->count < FI_STORED_MAX && fi_credential_format(credential, event.text) &&
        fi_event_send(worker->link->broker, &event))
        found->count++;
    else
        found->incomplete = true;
}

static int list_managed(struct recollection *found, const struct worker *worker, const char *pin)
{
    fido_credman_rk_t *list = fido_credman_rk_new();
    const int error = list != NULL ? fido_credman_get_dev_rk(worker->device, FI_RP_ID, list, pin)
                                   : FIDO_ERR_INTERNAL;

    for (size_t i = error == FIDO_OK && found != NULL ? fido_credman_rk_count(list) : 0; i-- > 0;) {
        const fido_cred_t *const entry = fido_credman_rk(list, i);
        struct fi_credential credential;

        if (worker_read_credential(&credential, entry))
            announce(found, worker, &credential, fido_cred_user_name(entry),
                     fido_cred_display_name(entry));
        else
            found->incomplete = true;
    }
    fido_credman_rk_free(&list);
    return error == FIDO_ERR_NO_CREDENTIALS ? FIDO_OK : error;
}

int worker_try_management(const struct worker *worker, const char *pin)
{
    return pin != NULL && fido_dev_supports_credman(worker->device)
               ? list_managed(NULL, worker, pin)
               : FIDO_ERR_INVALID_COMMAND;
}

static bool needs_touch(const struct holder *holder)
{
    return holder != NULL && holder->pin == NULL;
}

static int ask(void *context)
{
    struct round *const round = context;
    const struct holder *const holder = round->holder;

    fido_assert_free(&round->reply);
    fido_assert_t *const wish = round->reply = fido_assert_new();
    const bool described =
        wish != NULL && fi_random(round->message.bytes, sizeof round->message.bytes) &&
        crypto_hash_sha256(round->digest, round->message.bytes, sizeof round->message.bytes) == 0 &&
        fido_assert_set_clientdata_hash(wish, round->digest, sizeof round->digest) == FIDO_OK &&
        fido_assert_set_rp(wish, FI_RP_ID) == FIDO_OK &&
        fido_assert_set_up(wish, needs_touch(holder) ? FIDO_OPT_OMIT : FIDO_OPT_FALSE) == FIDO_OK &&
        fido_assert_set_uv(wish, holder != NULL && holder->by_key ? FIDO_OPT_TRUE
                                                                  : FIDO_OPT_OMIT) == FIDO_OK;

    return described ? fido_dev_get_assert(round->worker->device, wish,
                                           holder != NULL ? holder->pin : NULL)
                     : FIDO_ERR_INTERNAL;
}

/* A key that blinks at a request which wants no touch is cancelled, as in a probe. */
static int play(struct round *round)
{
    struct link *const link = round->worker->link;
    const bool cue_is_due = link->cue_when_blinking;

    if (needs_touch(round->holder)) {
        const int error = worker_persist(round->worker, ask, round);
        link->cue_when_blinking |= link->exchange.blinked;
        return error;
    }
    link->cue_when_blinking = false;
    link->probing = true;
    const int error = ask(round);
    link->probing = false;
    link->cue_when_blinking = cue_is_due;
    return link->exchange.cancelled && !link->broken ? FIDO_ERR_NOT_ALLOWED : error;
}

static bool assertion_read(struct fi_assertion *assertion, const fido_assert_t *reply, size_t i)
{
    *assertion =
        (struct fi_assertion){fido_assert_flags(reply, i),
                              fido_assert_sigcount(reply, i),
                              {fido_assert_sig_ptr(reply, i), fido_assert_sig_len(reply, i)}};
    return assertion->signature.data != NULL &&
           fido_assert_authdata_len(reply, i) == CBOR_HEADER_SIZE + FI_AUTH_DATA_SIZE;
}

static bool is_signer(const struct fi_credential *credential, const struct round *round)
{
    struct fi_assertion assertion;

    for (size_t i = 0; i < fido_assert_count(round->reply); i++) {
        if (assertion_read(&assertion, round->reply, i) &&
            fi_assertion_valid(&assertion, credential, &round->message))
            return true;
    }
    return false;
}

static bool work_out(struct fi_credential *credential, const struct round *first, size_t number,
                     const struct round *second)
{
    const fido_assert_t *const reply = first->reply;
    uint8_t data[FI_AUTH_DATA_SIZE + sizeof first->digest];
    struct fi_assertion assertion;
    struct fi_fault ignored;
    struct fi_point key;

    if (!assertion_read(&assertion, reply, number) ||
        !worker_begin_credential(credential, (struct fi_bytes){fido_assert_id_ptr(reply, number),
                                                               fido_assert_id_len(reply, number)}))
        return false;
    memcpy(data, fido_assert_authdata_ptr(reply, number) + CBOR_HEADER_SIZE, FI_AUTH_DATA_SIZE);
    memcpy(data + FI_AUTH_DATA_SIZE, first->digest, sizeof first->digest);
    for (uint8_t reading = 0; reading < fi_es256.readings; reading++) {
        if (public_key_behind(&key, (struct fi_bytes){data, sizeof data}, assertion.signature,
                              reading) &&
            fi_credential_set_key(credential, &fi_es256,
                                  (struct fi_bytes){key.bytes, fi_es256.point_size}, &ignored) &&
            is_signer(credential, second))
            return true;
    }
    return false;
}

static int list_by_signing(struct recollection *found, const struct worker *worker,
                           const struct holder *holder)
{
    struct round first = {.worker = worker, .holder = holder};
    struct round second = first;
    int error = play(&first);

    if (error == FIDO_OK)
        error = play(&second);
    for (size_t i = 0; error == FIDO_OK && i < fido_assert_count(first.reply); i++) {
        struct fi_credential credential;

        if (work_out(&credential, &first, i, &second))
            announce(found, worker, &credential, fido_assert_user_name(first.reply, i),
                     fido_assert_user_display_name(first.reply, i));
        else
            found->incomplete = true;
    }
    fido_assert_free(&first.reply);
    fido_assert_free(&second.reply);
    return error == FIDO_ERR_NO_CREDENTIALS ? FIDO_OK : error;
}

/* An error that is not about the PIN, the holder or the link only shows that this way is shut. */
static bool is_mere_refusal(const struct worker *worker, int error)
{
    return error != FIDO_OK && !worker->link->broken && worker_reason(error) == FI_KEY_FAULT;
}

int worker_recall(struct recollection *found, const struct worker *worker,
                  const struct holder *holder)
{
    const bool has_pin = holder != NULL && holder->pin != NULL;
    int error = FIDO_ERR_INVALID_COMMAND;

    *found = (struct recollection){0};
    if (!worker->traits.stores)
        return FIDO_OK;
    if (has_pin && fido_dev_supports_credman(worker->device))
        error = list_managed(found, worker, holder->pin);
    if (is_mere_refusal(worker, error))
        error = list_by_signing(found, worker, has_pin ? holder : NULL);
    /* Touches are spent only on a key that gave nothing without them, and did not say no. */
    if (needs_touch(holder) && found->count == 0 && (error != FIDO_OK || found->incomplete)) {
        found->incomplete = false;
        error = list_by_signing(found, worker, holder);
    }
    if (error == FIDO_OK || worker->link->broken ||
        (holder != NULL && !is_mere_refusal(worker, error)))
        return error;
    found->incomplete = true;
    return FIDO_OK;
}
