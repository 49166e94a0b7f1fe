#include "common/registry/registry.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/proof/challenge.h"

bool fi_registry_name_valid(const char *user, struct fi_fault *fault)
{
    const struct fi_span name = fi_span_of(user);

    /* A leading dot would reach the lock, the temporary file or the parent directory. */
    if (name.length > 0 && name.length <= FI_USER_MAX && user[0] != '.' &&
        strpbrk(user, "/:,") == NULL && fi_printable(name))
        return true;
    return fi_failf(fault, FI_UNKNOWN_USER,
                    "\"%s\" cannot be a user name here: it must be 1 to %d printable bytes with "
                    "no slash, colon, comma or leading dot",
                    fi_shown(user).text, FI_USER_MAX);
}

bool fi_registry_open(struct fi_registry *registry, const char *directory,
                      enum fi_if_absent if_absent, struct fi_fault *fault)
{
    registry->revoked = (struct fi_revoked){0};
    return fi_directory_open(&registry->directory, directory, if_absent, fault) &&
           fi_revoked_load(&registry->revoked, fault);
}

void fi_registry_close(struct fi_registry *registry)
{
    fi_directory_close(&registry->directory);
    fi_revoked_free(&registry->revoked);
}

bool fi_registry_read(const struct fi_registry *registry, const char *user,
                      struct fi_user_file *out, struct fi_damage *damage, struct fi_fault *fault)
{
    const struct fi_directory *const directory = &registry->directory;

    *out = (struct fi_user_file){0};
    if (!fi_registry_name_valid(user, fault) ||
        !fi_trusted_read_in(&out->file, directory, user, FI_CREDENTIAL_FILE_MAX, fault) ||
        !fi_credentials_parse(&out->credentials, fi_file_span(&out->file),
                              fi_path_in(directory->path, user).text, damage, fault)) {
        fi_user_file_free(out);
        return false;
    }
    fi_revoked_mark(&registry->revoked, &out->credentials);
    return true;
}

void fi_user_file_free(struct fi_user_file *user_file)
{
    fi_file_free(&user_file->file);
    fi_credentials_free(&user_file->credentials);
}

bool fi_registry_load_unmarked(struct fi_credentials *list, const char *directory, const char *user,
                               struct fi_damage *damage, struct fi_fault *fault)
{
    struct fi_registry registry = {0};
    struct fi_user_file found = {0};

    /* A missing directory may be a typo or a failed mount, so it is not "nobody is enrolled". */
    const bool ok = fi_directory_open(&registry.directory, directory, FI_ABSENT_FAILS, fault) &&
                    fi_registry_read(&registry, user, &found, damage, fault);
    fi_credentials_free(list);
    *list = found.credentials;
    fi_file_free(&found.file);
    fi_registry_close(&registry);
    return ok;
}

bool fi_registry_load(struct fi_credentials *list, const char *directory, const char *user,
                      struct fi_damage *damage, struct fi_fault *fault)
{
    if (fi_registry_load_unmarked(list, directory, user, damage, fault) &&
        fi_revoked_apply(list, fault))
        return true;
    fi_credentials_free(list);
    return false;
}

bool fi_registry_explain(const struct fi_credentials *list, const struct fi_damage *damage,
                         struct fi_fault *fault)
{
    const uint32_t today = fi_date_today();
    enum fi_reason reason = damage->count > 0 ? FI_FILE_DAMAGED : FI_UNENROLLED;

    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i].revoked)
            reason = FI_REVOKED;
        else if (fi_credential_expired(&list->items[i], today))
            reason = FI_EXPIRED;
        else
            return fi_failf(fault, FI_NO_ROUTE,
                            "no enrolled credential can serve this route; see 'facein list'");
    }
    if (damage->outage.reason != FI_REGISTRY_DOWN)
        return fi_fail(fault, reason);
    *fault = damage->outage;
    return false;
}
