#include "common/registry/registry.h"

#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/proof/challenge.h"
#include "common/registry/revoked.h"
#include "common/system/trusted_file.h"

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

bool fi_registry_load(struct fi_credentials *list, const char *directory, const char *user,
                      struct fi_damage *damage, struct fi_fault *fault)
{
    struct fi_directory opened = {.fd = -1};
    struct fi_file file = {0};

    /* A missing directory may be a typo or a failed mount, so it is not "nobody is enrolled". */
    const bool ok = fi_registry_name_valid(user, fault) &&
                    fi_directory_open(&opened, directory, FI_ABSENT_FAILS, fault) &&
                    fi_trusted_read_in(&file, &opened, user, FI_CREDENTIAL_FILE_MAX, fault) &&
                    fi_credentials_parse(list, fi_file_span(&file),
                                         fi_path_in(directory, user).text, damage, fault) &&
                    fi_revoked_mark(list, fault);
    fi_file_free(&file);
    fi_directory_close(&opened);
    if (!ok)
        fi_credentials_free(list);
    return ok;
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
