#include "pam_facein/cli/keyring/sealing.h"

#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/base/random.h"
#include "common/channel/password_check.h"
#include "common/registry/keyring_edit.h"
#include "common/registry/registry.h"
#include "pam_facein/cli/keyring/logins.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/command.h"

#define WAY_ROUND                                                                                  \
    "Any of the user's processes can catch what the keyring is given, so this would be a way "     \
    "round the key"

/* What is wiped at the end. */
struct secrets {
    char typed[2][FI_KEYRING_PASSWORD_SIZE + 1]; /* one more, to notice a longer one */
    struct fi_keyring_password password;
    struct fi_event answer;
    struct fi_keyring_secret secret;
};

static bool load_keys(struct fi_credentials *usable, const char *user,
                      const struct fi_settings *settings, struct fi_fault *fault)
{
    struct fi_credentials all = {0};
    struct fi_damage damage = {.report = cli_report_damage};

    const bool ok = user_keys_load(&all, settings, user, &damage, fault) &&
                    fi_credentials_select(usable, &all, FI_ROUTE_LOCAL, fault) &&
                    (usable->count > 0 || fi_registry_explain(&all, &damage, fault));
    fi_credentials_free(&all);
    return ok;
}

static bool ask_password(struct secrets *secrets, const char *user, struct fi_fault *fault)
{
    char prompt[FI_LINE_SIZE] = "";

    fi_append(prompt, sizeof prompt, "Password of the keyring of %s: ", fi_shown(user).text);
    if (!ask_secret(prompt, secrets->typed[0], sizeof secrets->typed[0], fault))
        return false;
    if (secrets->typed[0][0] == '\0')
        return fi_failf(fault, FI_BAD_INPUT,
                        "nothing was sealed: a keyring with no password opens by itself");
    if (!fi_span_copy(fi_span_of(secrets->typed[0]), secrets->password.text,
                      sizeof secrets->password.text))
        return fi_failf(fault, FI_BAD_INPUT,
                        "nothing was sealed: the password may have %d bytes; choose a shorter one "
                        "in the keyring's own settings",
                        FI_KEYRING_PASSWORD_SIZE - 1);
    return ask_secret("The same again: ", secrets->typed[1], sizeof secrets->typed[1], fault) &&
           (strcmp(secrets->typed[0], secrets->typed[1]) == 0 ||
            fi_failf(fault, FI_BAD_INPUT, "nothing was sealed: the two differ; run this again"));
}

/* Succeeds only if the password is known not to admit, or soon will not. */
static bool admits_nowhere(const struct person *person, const char *password, enum if_live if_live,
                           struct fi_fault *fault)
{
    const char *const user = if_live == LIVE_IS_ABOUT_TO_GO ? "root" : person->account.name;
    struct fi_fault found;

    if (person->password_unknown)
        return fi_failf(fault, FI_REFUSED,
                        "cannot tell whether that is the login password of %s, which is not kept "
                        "here. " WAY_ROUND " if so. To go on, add --login-password",
                        fi_shown(person->account.name).text);
    if (if_live == LIVE_IS_ABOUT_TO_GO && person->account.uid == 0)
        return true;
    return fi_password_is_harmless(user, password, &found) ||
           fi_failf(fault, FI_REFUSED,
                    "%s. " WAY_ROUND ". As root, first give that account another with passwd, "
                    "which leaves the keyring's as it is, or none with 'facein "
                    "forget-password'; or run 'facein keyring --login-password'",
                    found.message);
}

static bool draw_salts(struct fi_keyring *keyring, struct fi_fault *fault)
{
    return keyring->count > 0 || fi_random(keyring->salts, sizeof keyring->salts) ||
           fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot draw random bytes");
}

static const struct fi_credential *get_secret(struct secrets *secrets, const char *user,
                                              const struct fi_keyring *keyring,
                                              const struct fi_credentials *keys,
                                              const struct fi_settings *settings,
                                              struct fi_fault *fault)
{
    struct fi_request request = {
        .operation = FI_OPERATION_EXAMINE,
        .pin_mode = FI_PIN_MODE_SEEN,
        .timeout = settings->timeout,
        .wait = settings->wait,
        .credentials = keys,
    };

    memcpy(request.salts, keyring->salts, sizeof request.salts);
    puts("The key is now tried with its PIN and without, so it may blink twice.");
    if (!fi_challenge_describe(&request.challenge, user, "sealing the keyring's password", "",
                               fault) ||
        !key_ask(&request, &secrets->answer, fault))
        return NULL;
    const struct fi_credential *const key = fi_event_credential(&secrets->answer, &request);
    if (key != NULL && fi_hex_decode(secrets->secret.bytes, sizeof secrets->secret.bytes,
                                     fi_span_of(secrets->answer.text)))
        return key;
    fi_fail(fault, FI_KEY_FAULT);
    return NULL;
}

static void tell_of_other_keys(const struct fi_keyring *before, const struct fi_credentials *keys,
                               const struct fi_credential *sealed)
{
    for (const struct fi_credential *key = keys->items; key < keys->items + keys->count; key++) {
        if (key != sealed)
            printf(fi_keyring_find(before, &key->id) != NULL
                       ? "Key \"%s\" keeps the password that it was given.\n"
                       : "For key \"%s\" to open it too, plug that in alone and run this again.\n",
                   fi_shown(key->label).text);
    }
}

static bool seal(struct secrets *secrets, const struct person *person,
                 const struct fi_credentials *keys, const struct fi_settings *settings,
                 enum if_live if_live, struct fi_fault *fault)
{
    const char *const user = person->account.name;
    struct fi_keyring keyring;
    struct fi_seal made = {0};

    if (!fi_keyring_load(&keyring, user, fault) || !draw_salts(&keyring, fault) ||
        !ask_password(secrets, user, fault))
        return false;
    if (!admits_nowhere(person, secrets->password.text, if_live, fault)) {
        if (if_live != LIVE_IS_HANDED_OVER)
            return false;
        made.login_password = true;
    }
    const struct fi_credential *const key =
        get_secret(secrets, user, &keyring, keys, settings, fault);
    if (key == NULL)
        return false;
    made.key_id = key->id;
    if (!fi_seal_make(&made, &secrets->password, user, &secrets->secret))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    if (!fi_keyring_add(user, keyring.salts, &made, fault))
        return false;
    audit_credential("keyring-seal", user, key);
    printf("Sealed to key \"%s\". Keep the password: without the key, the keyring asks for it.\n",
           fi_shown(key->label).text);
    if (made.login_password)
        cli_warn("warning: the login password is sealed. " WAY_ROUND);
    tell_of_other_keys(&keyring, keys, key);
    return true;
}

bool keyring_seal(const struct person *person, enum if_live if_live, struct fi_fault *fault)
{
    struct fi_credentials keys = {0};
    struct fi_settings settings;
    struct secrets secrets = {0};

    if (prctl(PR_SET_DUMPABLE, 0) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot forbid core dumps");
    const bool sealed = account_settings(&settings, "", fault) &&
                        load_keys(&keys, person->account.name, &settings, fault) &&
                        seal(&secrets, person, &keys, &settings, if_live, fault);
    sodium_memzero(&secrets, sizeof secrets);
    fi_credentials_free(&keys);
    if (!sealed || !logins_follow_seals(fault))
        return false;
    logins_tell();
    return true;
}
