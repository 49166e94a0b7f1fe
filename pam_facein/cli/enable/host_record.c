#include "pam_facein/cli/enable/host_record.h"

#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/machine/sshd_keys.h"
#include "pam_facein/cli/ui/command.h"

#define RECORD FI_ETC_DIRECTORY "/" FI_HOST_KEYS_NAME

static bool is_needed(const struct sshd_keys *keys)
{
    return access(RECORD, F_OK) == 0 || keys->stale.count > 0 ||
           !sshd_keys_all_count(keys, FI_HOST_KEYS_PATTERN);
}

bool host_record_plan(struct edits *edits, const struct sshd_settings *sshd, bool begin,
                      struct fi_fault *fault)
{
    struct sshd_keys keys;
    struct fi_fault unknown;
    struct edit edit;

    if (!sshd_keys_read(&keys, sshd, &unknown) || !(begin || is_needed(&keys))) {
        fi_file_free(&keys.record);
        return true;
    }
    if (!edit_begin(&edit, FI_ETC_DIRECTORY, FI_HOST_KEYS_NAME, 0644, fault)) {
        fi_file_free(&keys.record);
        return false;
    }
    edit.after = keys.record;
    return edits_add(edits, &edit, fault);
}

/* A record that cannot be removed must not hold up a PAM stack. */
bool host_record_plan_removal(struct edits *edits, struct fi_fault *fault)
{
    struct edit edit;

    if (!edit_begin(&edit, FI_ETC_DIRECTORY, FI_HOST_KEYS_NAME, 0644, fault))
        return fault->reason != FI_NO_MEMORY;
    return edits_add(edits, &edit, fault);
}

bool host_record_report(const struct sshd_settings *sshd, const char *service, const char *pattern)
{
    struct sshd_keys keys;
    struct fi_fault fault;
    const bool known = sshd_keys_read(&keys, sshd, &fault);
    const bool missed =
        known && strcmp(pattern, FI_HOST_KEYS_PATTERN) != 0 && !sshd_keys_all_count(&keys, pattern);

    fi_file_free(&keys.record);
    if (!known)
        cli_warn("cannot tell whether %s would take a proof over SSH: %s", service, fault.message);
    if (missed)
        cli_warn("host_keys=%s leaves out a HostKey that sshd serves, so %s would refuse proofs "
                 "over SSH; remove that setting",
                 fi_shown(pattern).text, service);
    return !known || missed;
}
