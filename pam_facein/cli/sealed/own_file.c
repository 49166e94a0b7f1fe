#include "pam_facein/cli/sealed/own_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/atomic_file.h"

#define TEMPORARY_NAME ".facein-new"

static bool cannot(struct fi_fault *fault, enum fi_reason reason, const char *verb,
                   const char *path)
{
    const int error = errno;
    const struct fi_shown shown = fi_shown(path);

    errno = error;
    return fi_fail_errno(fault, reason, "cannot %s %s", verb, shown.text);
}

bool own_file_read(struct fi_file *file, const char *path, size_t limit, struct fi_fault *fault)
{
    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

    *file = (struct fi_file){0};
    if (fd < 0)
        return errno == ENOENT || cannot(fault, FI_FILE_UNREADABLE, "open", path);
    const bool ok = fi_file_read(file, fd, path, limit, fault);
    close(fd);
    return ok;
}

static bool beside(char out[static PATH_MAX], const char *path, const char *name)
{
    const char *const slash = strrchr(path, '/');

    out[0] = '\0';
    errno = ENAMETOOLONG;
    return slash != NULL && fi_append(out, PATH_MAX, "%.*s/%s", (int)(slash - path), path, name);
}

/* Some file systems cannot flush a directory, and say so with EINVAL. */
static bool flush_parent(const char *path)
{
    char parent[PATH_MAX];
    const int fd = beside(parent, path, "") ? open(parent, O_RDONLY | O_CLOEXEC) : -1;

    if (fd < 0)
        return false;
    const bool ok = fsync(fd) == 0 || errno == EINVAL;
    return close(fd) == 0 && ok;
}

bool own_file_make_parents(const char *path, struct fi_fault *fault)
{
    char parent[PATH_MAX];
    struct stat status;

    if (!beside(parent, path, ""))
        return cannot(fault, FI_FILE_UNWRITABLE, "write", path);
    for (char *slash = strchr(parent + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (stat(parent, &status) != 0 &&
            ((mkdir(parent, 0700) != 0 && errno != EEXIST) || !flush_parent(parent)))
            return cannot(fault, FI_FILE_UNWRITABLE, "make", parent);
        *slash = '/';
    }
    return true;
}

static bool write_new(const char *path, mode_t mode, struct fi_span text)
{
    if (unlink(path) != 0 && errno != ENOENT)
        return false;
    const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    const bool ok = fchmod(fd, mode) == 0 && fi_write_all(fd, text) && fsync(fd) == 0;
    return close(fd) == 0 && ok;
}

bool own_file_replace(const char *path, mode_t mode, struct fi_span text, struct fi_fault *fault)
{
    char temporary[PATH_MAX];

    if (!beside(temporary, path, TEMPORARY_NAME))
        return cannot(fault, FI_FILE_UNWRITABLE, "write", path);
    if (write_new(temporary, mode, text) && rename(temporary, path) == 0)
        return flush_parent(path) || cannot(fault, FI_FILE_UNWRITABLE, "flush", path);
    cannot(fault, FI_FILE_UNWRITABLE, "write", path);
    unlink(temporary);
    return false;
}

bool own_file_remove(const char *path, struct fi_fault *fault)
{
    if (unlink(path) != 0)
        return errno == ENOENT || errno == ENOTDIR ||
               cannot(fault, FI_FILE_UNWRITABLE, "remove", path);
    return flush_parent(path) || cannot(fault, FI_FILE_UNWRITABLE, "flush", path);
}
