#include "common/verifier/verifier.h"

#include <sodium.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/registry/counters.h"
#include "common/system/limits.h"

static void note_counters(struct fi_verifier *verifier)
{
    const struct fi_credentials *const credentials = verifier->credentials;
    struct fi_directory state;

    if (!fi_directory_open(&state, verifier->state_directory, FI_ABSENT_IS_EMPTY,
                           &verifier->state_fault))
        verifier->state_failed = true;
    for (size_t i = 0; i < credentials->count; i++) {
        struct fi_counter_file stored;
        if (!fi_counter_read(&stored, &state, &credentials->items[i].id, &verifier->state_fault))
            verifier->state_failed = true;
        verifier->counters[i] = stored.counter;
    }
    fi_directory_close(&state);
}

bool fi_verifier_begin(struct fi_verifier *verifier, struct fi_fault *fault)
{
    verifier->credential = NULL;
    verifier->flags = 0;
    /* The caller could otherwise leave just enough descriptors for all but storing the counter. */
    if (!verifier->read_only && !fi_descriptors_suffice())
        return fi_failf(fault, FI_SYSTEM_ERROR, "too few files may be opened; raise 'ulimit -n'");
    /* Counters are read first: a login that ends during ours may store a later one than ours. */
    note_counters(verifier);
    verifier->open = fi_random(verifier->challenge.nonce, sizeof verifier->challenge.nonce);
    return verifier->open || fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot draw a nonce");
}

static bool spend_nonce(struct fi_verifier *verifier, struct fi_fault *fault)
{
    if (!verifier->open)
        return fi_fail(fault, FI_NONCE_SPENT);
    verifier->open = false;
    return !fi_deadline_passed(verifier->deadline) || fi_fail(fault, FI_LATE);
}

static bool find_credential(struct fi_verifier *verifier, const struct fi_key_id *id, uint8_t flags,
                            struct fi_fault *fault)
{
    const uint32_t today = fi_date_today();

    for (size_t i = 0; i < verifier->credentials->count; i++) {
        const struct fi_credential *const credential = &verifier->credentials->items[i];
        if (fi_key_id_equal(&credential->id, id) &&
            fi_credential_counts(credential, verifier->challenge.route, today)) {
            verifier->credential = credential;
            verifier->flags = flags;
            return true;
        }
    }
    return fi_failf(fault, FI_UNKNOWN_KEY, "key %s does not count for this user here",
                    fi_key_id_text(id).text);
}

static bool is_own_host_key(const struct fi_host_keys *keys, const struct fi_binding *binding)
{
    for (size_t i = 0; keys != NULL && i < keys->count; i++) {
        if (memcmp(keys->fingerprints[i], binding->fingerprint, FI_BINDING_SIZE) == 0)
            return true;
    }
    return false;
}

static bool check_binding(const struct fi_verifier *verifier, const struct fi_binding *binding,
                          struct fi_fault *fault)
{
    if (binding->present != fi_route_is_bound(verifier->challenge.route))
        return fi_fail(fault, FI_WRONG_HOST);
    if (binding->present && !is_own_host_key(verifier->host_keys, binding))
        return fi_fail(fault, FI_WRONG_HOST);
    return true;
}

static bool check_flags(const struct fi_verifier *verifier, uint8_t flags, struct fi_fault *fault)
{
    const bool must_verify =
        verifier->challenge.verification_required || verifier->credential->always_verify;
    const bool may_extend =
        verifier->asked_for_secret && verifier->challenge.route == FI_ROUTE_LOCAL;

    /* Any process can get a signature with no touch, so a valid proof alone shows no presence. */
    if ((flags & FI_FLAG_PRESENT) == 0)
        return fi_fail(fault, FI_NO_PRESENCE);
    if (must_verify && (flags & FI_FLAG_VERIFIED) == 0)
        return fi_fail(fault, FI_NO_VERIFICATION);
    if ((flags & FI_FLAG_ATTESTED) != 0 || ((flags & FI_FLAG_EXTENSIONS) != 0 && !may_extend))
        return fi_fail(fault, FI_BAD_FLAGS);
    return true;
}

static bool check_proof(const struct fi_verifier *verifier, const struct fi_proof *proof,
                        struct fi_fault *fault)
{
    return fi_proof_holds(proof, verifier->credential, &verifier->challenge) ||
           fi_fail(fault, FI_BAD_PROOF);
}

static bool record_use(struct fi_verifier *verifier, uint32_t counter)
{
    if (!verifier->read_only &&
        !fi_counter_record(verifier->state_directory, &verifier->credential->id, counter,
                           &verifier->state_fault))
        verifier->state_failed = true;
    return true;
}

static bool check_counter(struct fi_verifier *verifier, uint32_t counter, struct fi_fault *fault)
{
    const uint32_t before = verifier->counters[verifier->credential - verifier->credentials->items];
    const bool keeps_no_counter = counter == 0 && before == 0;

    if (counter <= before && !keeps_no_counter)
        return fi_fail(fault, FI_COUNTER_ROLLBACK);
    return record_use(verifier, counter);
}

/* Each kind of proof belongs to its own routes, as each kind of credential does. */
static bool check_kind(const struct fi_verifier *verifier, bool from_phone, struct fi_fault *fault)
{
    return from_phone == (verifier->challenge.route == FI_ROUTE_WEB) ||
           fi_fail(fault, FI_WRONG_ROUTE);
}

bool fi_verifier_finish(struct fi_verifier *verifier, struct fi_span answer, struct fi_fault *fault)
{
    struct fi_proof proof;

    /* The counter comes last, or a junk proof could store a huge one and lock the key out. */
    return spend_nonce(verifier, fault) && check_kind(verifier, false, fault) &&
           fi_proof_parse(&proof, answer, fault) &&
           find_credential(verifier, &proof.key_id, proof.flags, fault) &&
           check_binding(verifier, &proof.binding, fault) &&
           check_flags(verifier, proof.flags, fault) && check_proof(verifier, &proof, fault) &&
           check_counter(verifier, proof.counter, fault);
}

static bool check_code(const char *sent, const char *typed, struct fi_fault *fault)
{
    return (strlen(typed) == strlen(sent) && sodium_memcmp(typed, sent, strlen(sent)) == 0) ||
           fi_fail(fault, FI_WRONG_CODE);
}

/* Only the first candidate that counts is checked, so one reply is one try. */
static const struct fi_web_candidate *choose_candidate(struct fi_verifier *verifier,
                                                       const struct fi_web_proof *proof,
                                                       struct fi_fault *fault)
{
    for (size_t i = 0; i < FI_WEB_CANDIDATES; i++) {
        if (find_credential(verifier, &proof->candidates[i].key_id, proof->flags, fault))
            return &proof->candidates[i];
    }
    fi_failf(fault, FI_UNKNOWN_KEY,
             "that passkey does not count for this user here; choose another on the phone, or run "
             "'sudo facein enroll --web'");
    return NULL;
}

static bool check_origin(const struct fi_verifier *verifier, const struct fi_web_proof *proof,
                         struct fi_fault *fault)
{
    if (verifier->origin == NULL ||
        !fi_credential_suits_page(verifier->credential, verifier->origin))
        return fi_failf(fault, FI_UNKNOWN_KEY, "that passkey belongs to another page than page=");
    return fi_web_tail_valid(proof->tail) || fi_fail(fault, FI_BAD_CLIENT_DATA);
}

static bool check_passkey_flags(const struct fi_verifier *verifier, uint8_t flags,
                                struct fi_fault *fault)
{
    if (!check_flags(verifier, flags, fault))
        return false;
    /* Whatever verify= says: a tap alone may come from any hand that holds the phone. */
    if (!(flags & FI_FLAG_VERIFIED))
        return fi_fail(fault, FI_NO_VERIFICATION);
    return (flags & (FI_FLAG_BACKUP_ELIGIBLE | FI_FLAG_BACKED_UP)) != FI_FLAG_BACKED_UP ||
           fi_fail(fault, FI_BAD_FLAGS);
}

/* The copies of a synced passkey share no counter. */
static bool check_passkey_counter(struct fi_verifier *verifier, const struct fi_web_proof *proof,
                                  struct fi_fault *fault)
{
    return (proof->flags & FI_FLAG_BACKUP_ELIGIBLE) != 0
               ? record_use(verifier, 0)
               : check_counter(verifier, proof->counter, fault);
}

bool fi_verifier_finish_web(struct fi_verifier *verifier, struct fi_bytes answer,
                            const char *typed_code, struct fi_fault *fault)
{
    struct fi_web_reply reply;
    const struct fi_web_proof *const proof = &reply.proof;

    if (!spend_nonce(verifier, fault) || !check_kind(verifier, true, fault) ||
        !fi_web_reply_parse(&reply, answer, &verifier->challenge, fault) ||
        !check_code(reply.code, typed_code, fault))
        return false;
    const struct fi_web_candidate *const candidate = choose_candidate(verifier, proof, fault);
    if (candidate == NULL || !check_origin(verifier, proof, fault) ||
        !check_passkey_flags(verifier, proof->flags, fault))
        return false;
    if (!fi_web_proof_holds(proof, candidate, verifier->credential, &verifier->challenge))
        return fi_fail(fault, FI_BAD_PROOF);
    return check_passkey_counter(verifier, proof, fault);
}
