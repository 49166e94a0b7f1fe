#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/import/source.h"
#include "pam_facein/cli/machine/home.h"

#define LINKS_MAX 16

struct walk {
    char rest[PATH_MAX];
    int fd;
    struct stat status;
    struct writers writers;
    bool in_sticky; /* others can make names here, though not replace root's */
    int links;
};

bool writers_root_alone(const struct writers *writers)
{
    return writers->owner == 0 && !writers->shared;
}

static void note_writers(struct walk *walk)
{
    const struct stat *const status = &walk->status;
    const bool open_to_others = (status->st_mode & (S_IWGRP | S_IWOTH)) != 0;
    const bool sticky = S_ISDIR(status->st_mode) && (status->st_mode & S_ISVTX) != 0;

    if (status->st_uid != 0) {
        walk->writers.several |= walk->writers.owner != 0 && walk->writers.owner != status->st_uid;
        walk->writers.owner = status->st_uid;
    }
    walk->writers.shared |= open_to_others && !sticky;
    walk->writers.everyone |= (status->st_mode & S_IWOTH) != 0 && !sticky;
    if (S_ISDIR(status->st_mode))
        walk->in_sticky = open_to_others;
}

/* Puts the link's target in front of what is left of the path. */
static bool follow(struct walk *walk, int link, const struct stat *status, const char *path,
                   struct fi_fault *fault)
{
    char target[PATH_MAX] = "";

    if (!writers_root_alone(&walk->writers) || status->st_uid != 0)
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "%s leads through a symbolic link that a user could have made; check what "
                        "it points to, and name that",
                        fi_shown(path).text);
    if (readlinkat(link, "", target, sizeof target - 1) < 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot follow %s", fi_shown(path).text);
    if (++walk->links > LINKS_MAX || !fi_append(target, sizeof target, "/%s", walk->rest))
        return fi_failf(fault, FI_FILE_UNREADABLE, "%s has too many links; name the file itself",
                        fi_shown(path).text);
    memcpy(walk->rest, target, sizeof walk->rest);
    return true;
}

static bool step(struct walk *walk, const char *path, struct fi_fault *fault)
{
    const size_t length = walk->rest[0] == '/' ? 1 : strcspn(walk->rest, "/");
    const size_t taken = length + strspn(walk->rest + length, "/");
    char name[PATH_MAX];
    struct stat status;

    memcpy(name, walk->rest, length);
    name[length] = '\0';
    memmove(walk->rest, walk->rest + taken, strlen(walk->rest + taken) + 1);
    const int fd = home_open(walk->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC, walk->writers.owner);
    bool ok = fd >= 0 && fstat(fd, &status) == 0;
    if (!ok) {
        fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", fi_shown(path).text);
    } else if (S_ISLNK(status.st_mode)) {
        ok = follow(walk, fd, &status, path, fault);
    } else {
        if (walk->fd >= 0)
            close(walk->fd);
        walk->fd = fd;
        walk->status = status;
        note_writers(walk);
        return true;
    }
    if (fd >= 0)
        close(fd);
    return ok;
}

/* Where hard links are unprotected, a user can give any file a second name. */
static bool linked_in(const struct walk *walk, const struct writers *above)
{
    const bool exposed = !writers_root_alone(above) || walk->in_sticky;
    const bool own = walk->status.st_uid != 0 && !walk->writers.several;

    return S_ISREG(walk->status.st_mode) && walk->status.st_nlink > 1 && exposed && !own;
}

bool source_locate(int *fd, struct stat *status, struct writers *writers, const char *path,
                   struct fi_fault *fault)
{
    struct walk walk = {.fd = -1};
    struct writers above = {0};
    bool ok = true;

    *fd = -1;
    if (path[0] != '/' && getcwd(walk.rest, sizeof walk.rest) == NULL)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot find the current directory");
    if (path[0] == '\0' || !fi_append(walk.rest, sizeof walk.rest, "/%s", path))
        return fi_failf(fault, FI_BAD_INPUT, "a path must have 1 to %d bytes", PATH_MAX - 2);
    while (ok && walk.rest[0] != '\0') {
        above = walk.writers;
        ok = step(&walk, path, fault);
    }
    if (ok && linked_in(&walk, &above))
        ok = fi_failf(fault, FI_FILE_UNSAFE,
                      "%s is a hard link that a user could have made; check it, and name a copy",
                      fi_shown(path).text);
    if (ok)
        *fd = walk.fd;
    else if (walk.fd >= 0)
        close(walk.fd);
    *status = walk.status;
    *writers = walk.writers;
    return ok;
}
