/*
 * Handing the keyring's password to later modules. The touch that makes the proof also has the key
 * give the secret that opens the password's seal. Nothing here has a part in who is admitted, and
 * no failure here stops a login.
 */
#include "pam_facein/module/attempt.h"

#include <pwd.h>
#include <security/pam_ext.h>
#include <security/pam_modutil.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "common/base/encoding.h"
#include "common/base/escape.h"

_Static_assert(FI_KEYRING_SECRET_SIZE == FI_SALTS_SIZE, "a seal is made with the prover's secret");

/* Why this attempt must not see the password, or NULL. */
static const char *objection(const struct attempt *attempt)
{
    if (getuid() != 0 || geteuid() != 0 || attempt->caller.service->runs_command)
        return "it is only for a login that root runs";
    if (attempt->route != FI_ROUTE_LOCAL)
        return "the key is not attached to this machine";
    if (!attempt->settings.verification_required)
        return "it needs the PIN or a fingerprint, and this service has verify=touch";
    if (fallback_may_demand_more(attempt->caller.service_name))
        return "a later rule of the stack could take its password for a second factor";
    return NULL;
}

static bool load(struct attempt *attempt, struct fi_fault *fault)
{
    struct keyring *const keyring = &attempt->keyring;
    const char *const objected = objection(attempt);

    if (objected != NULL)
        return fi_failf(fault, FI_REFUSED, "%s", objected);
    const struct passwd *const account = pam_modutil_getpwnam(attempt->pamh, attempt->user);
    if (account == NULL)
        return fi_fail(fault, FI_UNKNOWN_USER);
    keyring->owner = account->pw_name;
    return fi_keyring_load(&keyring->stored, keyring->owner, fault);
}

bool keyring_prepare(struct attempt *attempt, const struct fi_credentials *credentials)
{
    struct keyring *const keyring = &attempt->keyring;

    keyring_forget(attempt);
    if (!attempt->settings.keyring || !load(attempt, &keyring->trouble))
        return false;
    fi_failf(&keyring->trouble, FI_UNENROLLED,
             "no password is sealed to this key; run 'facein keyring'");
    for (size_t i = 0; i < credentials->count; i++) {
        if (fi_keyring_find(&keyring->stored, &credentials->items[i].id) != NULL)
            keyring->sealed |= (uint64_t)1 << i;
    }
    return keyring->sealed != 0;
}

void keyring_ask(const struct attempt *attempt, struct fi_request *request)
{
    if (attempt->keyring.sealed == 0)
        return;
    request->operation = FI_OPERATION_UNLOCK;
    request->salted = attempt->keyring.sealed;
    memcpy(request->salts, attempt->keyring.stored.salts, sizeof request->salts);
}

void keyring_take_secret(struct attempt *attempt, struct fi_event *result)
{
    struct keyring *const keyring = &attempt->keyring;
    char *const blank = strchr(result->text, ' ');

    if (keyring->sealed == 0 || blank == NULL)
        return;
    keyring->has_secret =
        fi_hex_decode(keyring->secret.bytes, sizeof keyring->secret.bytes, fi_span_of(blank + 1));
    sodium_memzero(blank, strlen(blank));
}

static bool unseal(struct attempt *attempt, struct fi_keyring_password *password,
                   struct fi_fault *fault)
{
    const struct keyring *const keyring = &attempt->keyring;
    const struct fi_seal *const seal = fi_keyring_find(&keyring->stored, &attempt->key_id);

    if (seal == NULL)
        return false;
    if ((attempt->flags & FI_FLAG_VERIFIED) == 0 || !keyring->has_secret)
        return fi_failf(fault, FI_KEY_FAULT, "the key did not give its secret");
    if (!fi_seal_open(password, seal, keyring->owner, &keyring->secret))
        return fi_failf(fault, FI_KEY_FAULT, "the seal does not open; run 'facein keyring' again");
    /* A keyring's daemon is the user's, so any of their processes can learn what it is given. */
    return seal->login_password || fi_password_is_harmless(keyring->owner, password->text, fault) ||
           fi_fail_at(fault, "the sealed password could be a way round the key");
}

void keyring_hand_over(struct attempt *attempt)
{
    struct fi_fault *const trouble = &attempt->keyring.trouble;
    struct fi_keyring_password password;

    if (!attempt->settings.keyring)
        return;
    const bool handed = unseal(attempt, &password, trouble) &&
                        (pam_set_item(attempt->pamh, PAM_AUTHTOK, password.text) == PAM_SUCCESS ||
                         fi_fail(trouble, FI_NO_MEMORY));
    sodium_memzero(&password, sizeof password);
    if (!handed)
        pam_syslog(attempt->pamh, LOG_NOTICE, "the keyring of %s stays locked: %s",
                   fi_shown(attempt->user).text, trouble->message);
}

void keyring_forget(struct attempt *attempt)
{
    sodium_memzero(&attempt->keyring, sizeof attempt->keyring);
}
