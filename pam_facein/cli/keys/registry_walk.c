#include "pam_facein/cli/keys/registry_walk.h"

#include "common/registry/registry.h"
#include "pam_facein/cli/machine/account.h"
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

bool registry_walk(struct registry_walk *walk, const struct fi_settings *settings, const char *user,
                   struct fi_fault *fault)
{
    struct walking walking = {.walk = walk};
    const bool ok =
        fi_registry_open(&walking.registry, settings->registry, FI_ABSENT_FAILS, fault) &&
        (user != NULL ? visit_user(&walking, user, fault)
                      : account_each_enrolled(settings, visit_user, &walking, fault));

    fi_registry_close(&walking.registry);
    return ok;
}
