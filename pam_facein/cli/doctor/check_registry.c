/* The registry, the revoked list and the counters, read as the module reads them. */
#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/registry/registry.h"
#include "common/registry/revoked.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/import/pasted.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/owners.h"
#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/machine/user_keys.h"

struct visit {
    struct findings *findings;
    const char *registry;
    const char *user;
};

static void note_fault(struct findings *findings, const char *subject, const struct fi_fault *fault)
{
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "registry", subject}, "%s",
                                fault->message),
                   "%s",
                   fault->reason == FI_FILE_UNSAFE
                       ? "see that nothing was planted there, then make it root's alone to write, "
                         "and no link (chown root:, chmod go-w)"
                       : "mend it as root, or restore it from a backup; see facein-registry(5)");
}

static void note_damage(void *context, const char *message)
{
    const struct visit *const visit = context;

    finding_remedy(
        findings_add(visit->findings, (struct topic){SEVERITY_FAULT, "registry", visit->user}, "%s",
                     message),
        "mend or delete that line; to register a key again, %s", enrol_advice(visit->user).text);
}

/* Most screen lockers run the module as the user. */
static void check_readable(struct findings *findings, const char *path)
{
    struct stat status;

    if (stat(path, &status) != 0)
        return;
    const bool is_directory = S_ISDIR(status.st_mode);
    if ((status.st_mode & (is_directory ? S_IXOTH : S_IROTH)) == 0)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unreadable", path},
                                    "users cannot read %s, so no key can unlock their screens",
                                    fi_shown(path).text),
                       "run 'sudo chmod %s %s'; it holds no secret", is_directory ? "755" : "644",
                       fi_shown(path).text);
}

static void check_key(const struct visit *visit, const struct fi_credential *key)
{
    const struct fi_shown user = fi_shown(visit->user);
    const struct fi_shown label = fi_shown(key->label);
    const struct fi_key_id_text id = fi_key_id_text(&key->id);

    if (pasted_rp_id_is_mangled(key->rp_id))
        finding_remedy(findings_add(visit->findings,
                                    (struct topic){SEVERITY_FAULT, "registry", visit->user},
                                    "key \"%s\" of %s has rp=%s, to which no key answers",
                                    label.text, user.text, fi_shown(key->rp_id).text),
                       "delete that line, and add it again with 'sudo facein add %s'", user.text);
    const enum owner_change change = owner_change(visit->registry, visit->user, &key->id);
    if (change == OWNER_SAME)
        return;
    char subject[FINDING_ID_SIZE] = "";
    fi_append(subject, sizeof subject, "%s:%.8s", visit->user, id.text);
    finding_remedy(
        findings_add(visit->findings,
                     (struct topic){change == OWNER_CHANGED ? SEVERITY_RISK : SEVERITY_NOTE,
                                    "new-account", subject},
                     "key \"%s\" may be that of an earlier %s: it is older than the account's %s",
                     label.text, user.text,
                     change == OWNER_CHANGED ? "user id or home directory" : "home directory"),
        "unless it is this person's, run 'sudo facein revoke %s %s'", user.text, id.text);
}

static void check_account(const struct visit *visit, const struct fi_credentials *keys)
{
    const struct fi_shown path = fi_shown(fi_path_in(visit->registry, visit->user).text);
    struct roster_name name;

    if (!roster_account_name(&name, visit->user)) {
        finding_remedy(
            findings_add(visit->findings, (struct topic){SEVERITY_RISK, "orphan", visit->user},
                         "there is no account %s, and whoever next gets that name is opened by the "
                         "keys in %s",
                         fi_shown(visit->user).text, path.text),
            "unless its directory is merely down, delete the file, or run 'sudo facein revoke %s "
            "--all'",
            fi_shown(visit->user).text);
    } else if (strcmp(name.text, visit->user) != 0) {
        finding_remedy(findings_add(visit->findings,
                                    (struct topic){SEVERITY_FAULT, "misspelt", visit->user},
                                    "no login reads %s, as the account is spelt %s", path.text,
                                    fi_shown(name.text).text),
                       "run 'sudo facein add %s %s' if its keys should count, then delete it",
                       fi_shown(name.text).text, path.text);
    } else {
        for (size_t i = 0; i < keys->count; i++) {
            if (!keys->items[i].revoked)
                check_key(visit, &keys->items[i]);
        }
    }
}

static bool check_user(void *context, const char *user, struct fi_fault *fault)
{
    struct visit *const visit = context;
    struct fi_damage damage = {.report = note_damage, .context = visit};
    struct fi_credentials credentials = {0};

    visit->user = user;
    if (user_keys_load_local(&credentials, visit->registry, user, &damage, fault))
        check_readable(visit->findings, fi_path_in(visit->registry, user).text);
    else
        note_fault(visit->findings, user, fault);
    if (credentials.count > 0)
        check_account(visit, &credentials);
    fi_credentials_free(&credentials);
    return true;
}

static bool check_directory(struct findings *findings, const char *path, enum fi_if_absent absent)
{
    struct fi_directory directory;
    struct fi_fault fault;
    const bool ok = fi_directory_open(&directory, path, absent, &fault);

    fi_directory_close(&directory);
    if (!ok)
        note_fault(findings, path, &fault);
    return ok;
}

static void note_command_failure(void *findings, const char *message)
{
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "registry-command", NULL},
                                "%s", message),
                   "mend what the message names; until then only local credentials admit");
}

/* Asks for whoever runs the doctor, unless their own file would be reported a second time. */
static void check_command(struct findings *findings, const struct fi_settings *settings)
{
    struct fi_damage local = {0};
    struct fi_damage damage = {.report = note_command_failure, .context = findings};
    struct fi_credentials credentials = {0};
    struct account account;
    struct fi_fault fault;

    const bool sound =
        settings->registry_command[0] != '\0' && account_find(&account, NULL, &fault) &&
        user_keys_load_local(&credentials, settings->registry, account.name, &local, &fault) &&
        local.count == 0;
    fi_credentials_free(&credentials);
    if (sound && !user_keys_load(&credentials, settings, account.name, &damage, &fault))
        note_command_failure(findings, fault.message);
    const struct fi_fault *const outage = user_keys_outage(settings);
    if (outage != NULL && damage.outage.reason != FI_REGISTRY_DOWN) {
        fault = *outage;
        fi_fail_at(&fault, "the registry command failed, and was asked about no further account");
        note_command_failure(findings, fault.message);
    }
    fi_credentials_free(&credentials);
}

static void check_users(struct findings *findings, const struct fi_settings *settings)
{
    struct visit visit = {findings, settings->registry, NULL};
    struct fi_fault fault;

    if (!check_directory(findings, settings->registry, FI_ABSENT_FAILS))
        return;
    check_readable(findings, settings->registry);
    check_command(findings, settings);
    if (!account_each_enrolled(settings, check_user, &visit, &fault))
        note_fault(findings, settings->registry, &fault);
}

void check_registry(struct findings *findings, const struct machine *machine)
{
    static const char revoked_path[] = FI_ETC_DIRECTORY "/" FI_REVOKED_NAME;
    struct fi_revoked revoked = {0};
    struct fi_fault fault;

    check_directory(findings, FI_STATE_DIRECTORY, FI_ABSENT_IS_EMPTY);
    check_readable(findings, FI_CONFIGURATION_FILE);
    check_readable(findings, FI_ETC_DIRECTORY);
    check_readable(findings, revoked_path);
    /* Every user's file would fail for this same cause. */
    if (!fi_revoked_load(&revoked, &fault)) {
        note_fault(findings, revoked_path, &fault);
        return;
    }
    fi_revoked_free(&revoked);
    check_users(findings, &machine->settings);
    for (size_t i = 0; service_at(i) != NULL; i++) {
        const struct service_state *const state = &machine->states[i];
        if (state->enabled &&
            (strcmp(state->settings.registry, machine->settings.registry) != 0 ||
             strcmp(state->settings.registry_command, machine->settings.registry_command) != 0))
            check_users(findings, &state->settings);
    }
}
