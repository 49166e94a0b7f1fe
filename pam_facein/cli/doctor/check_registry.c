/* The registry, the revoked list and the counters, read as the module reads them. */
#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/registry/registry.h"
#include "common/registry/revoked.h"
#include "common/registry/sources.h"
#include "pam_facein/cli/doctor/checks.h"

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

    finding_remedy(findings_add(visit->findings,
                                (struct topic){SEVERITY_FAULT, "registry", visit->user}, "%s",
                                message),
                   "mend or delete that line; 'sudo facein enroll %s' registers a key again",
                   fi_shown(visit->user).text);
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

static bool check_user(void *context, const char *user, struct fi_fault *fault)
{
    struct visit *const visit = context;
    struct fi_damage damage = {.report = note_damage, .context = visit};
    struct fi_credentials credentials = {0};

    visit->user = user;
    if (fi_registry_load(&credentials, visit->registry, user, &damage, fault))
        check_readable(visit->findings, fi_path_in(visit->registry, user).text);
    else
        note_fault(visit->findings, user, fault);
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
        fi_registry_load(&credentials, settings->registry, account.name, &local, &fault) &&
        local.count == 0;
    fi_credentials_free(&credentials);
    if (sound && !fi_sources_load(&credentials, settings, account.name, &damage, &fault))
        note_command_failure(findings, fault.message);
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
