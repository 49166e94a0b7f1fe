#include "pam_facein/cli/keys/registry_walk.h"

#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/registry/registry.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ui/command.h"

struct walking {
    struct registry_walk *walk;
    struct fi_registry registry;
};

static bool visit_user(void *context, const char *user, struct fi_fault *fault)
{
    const struct walking *const walking = context;
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_user_file file;

    if (!fi_registry_read(&walking->registry, user, &file, &damage, fault)) {
        cli_warn("%s", fault->message);
        damage.count++;
    }
    walking->walk->problems += damage.count;
    if (file.credentials.count > 0)
        walking->walk->visit(walking->walk->context, user, &file.credentials);
    fi_user_file_free(&file);
    return true;
}

static void mention_stray_file(const struct fi_settings *settings, const char *typed,
                               const char *name)
{
    const struct fi_path path = fi_path_in(settings->registry, typed);
    struct fi_fault ignored;

    if (strcmp(typed, name) != 0 && fi_registry_name_valid(typed, &ignored) &&
        access(path.text, F_OK) == 0)
        cli_warn("warning: no login reads %s, as the account is spelt %s; see 'facein doctor'",
                 fi_shown(path.text).text, fi_shown(name).text);
}

static bool visit_account(struct registry_walk *walk, const struct fi_settings *settings,
                          const char *typed, struct fi_fault *fault)
{
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_credentials keys = {0};
    struct roster_name name;
    const bool exists = roster_account_name(&name, typed);

    mention_stray_file(settings, typed, name.text);
    const bool ok = exists ? user_keys_load(&keys, settings, name.text, &damage, fault)
                           : user_keys_load_local(&keys, settings->registry, typed, &damage, fault);
    /* An outage has been warned of, and scripts that want this host's keys still get them. */
    walk->outage = damage.outage.reason == FI_REGISTRY_DOWN;
    walk->problems += damage.count - walk->outage;
    if (keys.count > 0)
        walk->visit(walk->context, name.text, &keys);
    fi_credentials_free(&keys);
    return ok;
}

bool registry_walk(struct registry_walk *walk, const struct fi_settings *settings, const char *user,
                   struct fi_fault *fault)
{
    struct walking walking = {.walk = walk};

    if (user != NULL)
        return visit_account(walk, settings, user, fault);
    const bool ok =
        fi_registry_open(&walking.registry, settings->registry, FI_ABSENT_FAILS, fault) &&
        account_each_enrolled(settings, visit_user, &walking, fault);
    fi_registry_close(&walking.registry);
    return ok;
}
