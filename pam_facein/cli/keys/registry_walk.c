#include "pam_facein/cli/keys/registry_walk.h"

#include "common/registry/registry.h"
#include "common/registry/revoked.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/ui/command.h"

struct walking {
    struct registry_walk *walk;
    struct fi_directory directory;
    struct fi_revoked revoked;
};

static bool visit_user(void *context, const char *user, struct fi_fault *fault)
{
    const struct walking *const walking = context;
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_credentials credentials = {0};
    struct fi_file file = {0};

    if (!fi_registry_name_valid(user, fault) ||
        !fi_trusted_read_in(&file, &walking->directory, user, FI_CREDENTIAL_FILE_MAX, fault) ||
        !fi_credentials_parse(&credentials, fi_file_span(&file),
                              fi_path_in(walking->directory.path, user).text, &damage, fault)) {
        cli_warn("%s", fault->message);
        fi_credentials_free(&credentials);
        damage.count++;
    }
    walking->walk->problems += damage.count;
    for (size_t i = 0; i < credentials.count; i++)
        credentials.items[i].revoked = fi_revoked_has(&walking->revoked, &credentials.items[i].id);
    if (credentials.count > 0)
        walking->walk->visit(walking->walk->context, user, &credentials);
    fi_credentials_free(&credentials);
    fi_file_free(&file);
    return true;
}

bool registry_walk(struct registry_walk *walk, const struct fi_settings *settings, const char *user,
                   struct fi_fault *fault)
{
    struct walking walking = {.walk = walk};
    const bool ok =
        fi_directory_open(&walking.directory, settings->registry, FI_ABSENT_FAILS, fault) &&
        fi_revoked_load(&walking.revoked, fault) &&
        (user != NULL ? visit_user(&walking, user, fault)
                      : account_each_enrolled(settings, visit_user, &walking, fault));

    fi_revoked_free(&walking.revoked);
    fi_directory_close(&walking.directory);
    return ok;
}
