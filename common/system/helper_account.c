#include "common/system/helper_account.h"

#include <errno.h>
#include <pwd.h>

#define NOBODY 65534

bool fi_launch_as(struct fi_launch *launch, const char *account, const char *manual, uid_t caller,
                  struct fi_fault *fault)
{
    char strings[4096];
    struct passwd entry;
    struct passwd *found = NULL;

    errno = getpwnam_r(account, &entry, strings, sizeof strings, &found);
    if (errno != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot look up %s", account);
    if (found == NULL)
        return fi_failf(fault, FI_SYSTEM_ERROR,
                        "there is no account %s to run it as; run 'systemd-sysusers', or see %s",
                        account, manual);
    if (entry.pw_uid == 0 || entry.pw_gid == 0 || entry.pw_uid == NOBODY || entry.pw_uid == caller)
        return fi_failf(fault, FI_SYSTEM_ERROR,
                        "the account %s shares an id with root, nobody or the caller; give it a "
                        "user id and a group of its own",
                        account);
    launch->uid = entry.pw_uid;
    launch->gid = entry.pw_gid;
    return true;
}
