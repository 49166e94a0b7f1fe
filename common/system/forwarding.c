#include "common/system/forwarding.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/process.h"

static bool is_set(const char *name)
{
    const char *const value = fi_environment_value(name);
    return value != NULL && value[0] != '\0';
}

bool fi_forwarding_is_missing(void)
{
    return is_set("SSH_CONNECTION") && !is_set("SSH_AUTH_SOCK");
}

/* The caller chooses the path, so nothing is told of a directory that is not their own. */
static bool is_own_and_full(const char *home)
{
    const int fd = open(home, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    struct statvfs space;

    if (fd < 0)
        return false;
    const bool full =
        fstat(fd, &status) == 0 && status.st_uid == getuid() && fstatvfs(fd, &space) == 0 &&
        ((space.f_blocks > 0 && space.f_bavail == 0) || (space.f_files > 0 && space.f_favail == 0));
    close(fd);
    return full;
}

/* access() looks with the caller's own rights. */
static const char *trouble_with(const char *home)
{
    if (access(home, W_OK | X_OK) != 0)
        return errno == ENOENT ? "missing" : "not writable";
    return is_own_and_full(home) ? "full" : NULL;
}

bool fi_forwarding_explain(struct fi_fault *fault, enum fi_reason reason)
{
    const char *const home = fi_environment_value("HOME");
    const char *const trouble = home != NULL ? trouble_with(home) : NULL;

    if (trouble != NULL)
        return fi_failf(fault, reason,
                        "this session is remote and got no agent socket: %s is %s, and from "
                        "OpenSSH 10.1 sshd makes it there; mend that and log in again",
                        fi_shown(home).text, trouble);
    return fi_failf(fault, reason,
                    "this session is remote and got no agent socket: neither 'facein ssh' nor "
                    "'ssh -A' opened it, or sshd would not or could not forward; see "
                    "facein-remote(7)");
}
