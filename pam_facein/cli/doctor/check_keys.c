/* The keys that are plugged in now. None of this makes one blink. */
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/process.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/user_keys.h"

static void report_no_access(struct findings *findings, enum severity severity, const char *user)
{
    finding_remedy(
        findings_add(findings, (struct topic){severity, "device-access", user},
                     "%s may not open the attached key; sudo, su and login do not need that, but "
                     "screen lockers and 'facein ssh' do",
                     fi_shown(user).text),
        "use a session at this machine's own screen, where logind grants it; without logind, add "
        "the udev rule in facein-doctor(1)");
}

static void check_key(struct findings *findings, const struct attached_key *key, const char *user)
{
    const char *const label = key->credential != NULL ? key->credential->label : NULL;
    const bool has_pin = (key->abilities & FI_KEY_HAS_PIN) != 0;
    const struct fi_shown name = fi_shown(key->name);

    if ((key->abilities & FI_KEY_ANSWERED) == 0 && key->trouble == FI_NO_PERMISSION)
        report_no_access(findings, SEVERITY_RISK, user);
    else if ((key->abilities & FI_KEY_ANSWERED) == 0 || key->trouble == FI_PIN_REPLUG)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "device", NULL},
                                    "%s could not be checked", name.text),
                       "%s", fi_reason_info(key->trouble)->sentence);
    else if (!has_pin && (key->abilities & FI_KEY_HAS_FINGERPRINT) == 0)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "no-pin", label},
                                    "%s has no PIN: it serves only services set to verify=touch, "
                                    "and there it admits whoever holds it",
                                    name.text),
                       "%s",
                       (key->abilities & FI_KEY_TAKES_PIN) != 0
                           ? "'sudo facein setup' sets one"
                           : "this model cannot have one; use a FIDO2 key");
    else if (has_pin && key->tries <= FI_PIN_RESERVE)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "pin-tries", label},
                                    "%s has %u PIN tries left", name.text, key->tries),
                       "%s",
                       key->tries > 0
                           ? "run 'facein test' with the right PIN, which restores them"
                           : "reset it with its maker's tool, revoke it, enrol it again");
}

/* A key that cannot be opened is not listed. */
static size_t count_within_reach(void)
{
    struct attached_keys keys;
    struct fi_fault fault;

    return key_inspect(&keys, &(struct fi_credentials){0}, 0, &fault) ? keys.count : 0;
}

/* Root opens anything, so a child looks again as the user who ran sudo. */
static bool user_can_open(const struct account *account, size_t count)
{
    const pid_t child = fork();
    int status;

    if (child == 0)
        _exit(initgroups(account->name, account->gid) != 0 || setgid(account->gid) != 0 ||
              setuid(account->uid) != 0 || count_within_reach() < count);
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

static void check_inspected(struct findings *findings, const struct machine *machine,
                            const struct account *account, const struct attached_keys *keys)
{
    const bool needed =
        machine_enabled(machine, FI_SERVICE_LOCKER) != NULL && !fi_session_is_remote();

    for (size_t i = 0; i < keys->count; i++)
        check_key(findings, &keys->items[i], account->name);
    if (geteuid() == 0 && account->uid != 0 && !user_can_open(account, keys->count))
        report_no_access(findings, needed ? SEVERITY_RISK : SEVERITY_NOTE, account->name);
}

void check_attached_keys(struct findings *findings, const struct machine *machine)
{
    struct account account = {.name = "this user"};
    struct fi_credentials credentials = {0};
    struct attached_keys keys;
    struct fi_fault fault;

    /* Credentials only supply labels here; the registry's own check reports its faults. */
    if (!account_find(&account, NULL, &fault) ||
        !user_keys_load(&credentials, &machine->settings, account.name, &(struct fi_damage){0},
                        &fault))
        fi_credentials_free(&credentials);
    if (key_inspect(&keys, &credentials, 0, &fault))
        check_inspected(findings, machine, &account, &keys);
    else if (fault.reason == FI_NO_PERMISSION)
        report_no_access(findings, SEVERITY_RISK, account.name);
    else if (fault.reason == FI_NO_KEY)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_NOTE, "no-device", NULL},
                                    "no key is attached, so none was checked for a PIN"),
                       "if keys are used at this machine, plug them in and run the doctor again");
    else
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "device", NULL},
                                    "the attached keys could not be checked: %s", fault.message),
                       "mend what the message names, and run the doctor again");
    fi_credentials_free(&credentials);
}
