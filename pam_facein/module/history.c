/*
 * After a failure sudo calls the module again, unasked. Remembering the last outcome keeps one
 * command from waiting three times, queueing for a busy key, or spending three PIN tries.
 *
 * Other callers are not remembered: a screen locker keeps one handle for as long as it runs, and
 * each of its calls is the user's own wish.
 */
#include "pam_facein/module/attempt.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/random.h"

#define DATA_NAME "pam_facein.history"
#define WRONG_PINS_MAX 2 /* a third in a row makes the key demand a replug */

static void forget(pam_handle_t *pamh, void *history, int status)
{
    (void)pamh, (void)status;
    sodium_memzero(history, sizeof(struct history));
    free(history);
}

bool history_open(struct attempt *attempt, struct fi_fault *fault)
{
    union {
        const void *lent;
        struct history *ours;
    } stored = {NULL};

    if (attempt->caller.service->kind != FI_SERVICE_SUDO)
        return true;
    if (pam_get_data(attempt->pamh, DATA_NAME, &stored.lent) != PAM_SUCCESS) {
        stored.ours = calloc(1, sizeof *stored.ours);
        if (stored.ours == NULL ||
            pam_set_data(attempt->pamh, DATA_NAME, stored.ours, forget) != PAM_SUCCESS) {
            free(stored.ours);
            return fi_fail(fault, FI_NO_MEMORY);
        }
        if (!fi_random(stored.ours->salt, sizeof stored.ours->salt))
            return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot draw random bytes");
    }
    attempt->history = stored.ours;
    return true;
}

bool history_is_settled(const struct attempt *attempt)
{
    return attempt->history != NULL && attempt->history->settled;
}

bool history_admit_pin(struct history *history, const struct fi_pin *pin)
{
    uint8_t digest[sizeof history->last_pin_digest];
    crypto_auth_hmacsha256_state state;

    if (history == NULL)
        return true;
    crypto_auth_hmacsha256_init(&state, history->salt, sizeof history->salt);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)pin->text, strlen(pin->text));
    crypto_auth_hmacsha256_final(&state, digest);
    const bool repeated = sodium_memcmp(digest, history->last_pin_digest, sizeof digest) == 0;
    memcpy(history->last_pin_digest, digest, sizeof digest);
    sodium_memzero(digest, sizeof digest);
    sodium_memzero(&state, sizeof state);
    return !repeated;
}

static bool worth_repeating(const struct attempt *attempt, enum fi_reason reason)
{
    switch (reason) {
    case FI_PIN_WRONG:
        return attempt->history->wrong_pins < WRONG_PINS_MAX &&
               caller_pin_mode(attempt) != FI_PIN_MODE_UNSEEN;
    case FI_NO_KEY:
        return attempt->settings.wait == 0;
    case FI_VERIFIED:
    case FI_UNENROLLED: /* which may mean PAM_IGNORE, and so is proved afresh each time */
    case FI_NO_AGENT:
    case FI_NO_WINDOW:
    case FI_NO_ROUTE:
        return true;
    default:
        return false;
    }
}

void history_record(const struct attempt *attempt, enum fi_reason reason)
{
    struct history *const history = attempt->history;

    if (history == NULL || history->settled)
        return;
    if (history->calls < UINT8_MAX)
        history->calls++;
    if (reason == FI_PIN_WRONG)
        history->wrong_pins++;
    history->settled = !worth_repeating(attempt, reason);
    history->reason = reason;
    history->asked_phone = history->asked_phone && reason != FI_VERIFIED;
    history->took_answer = attempt->took_only_answer;
    /* Only a wrong PIN's digest is kept: the right one's could be searched. */
    if (history->settled || reason == FI_VERIFIED)
        sodium_memzero(history->last_pin_digest, sizeof history->last_pin_digest);
}
