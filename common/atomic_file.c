#include "common/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/escape.h"

#define LOCK_NAME ".lock"
#define TEMPORARY_NAME ".new"
#define LOCK_RETRY_MS 2

static bool cannot(struct fi_fault *fault, const char *verb, const struct fi_directory *directory,
                   const char *name)
{
    const int error = errno;
    const struct fi_shown path = fi_shown(fi_path_in(directory->path, name).text);

    errno = error;
    return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot %s %s", verb, path.text);
}

/* A link or a FIFO at one of our names is somebody's doing: say so, and leave it. */
static bool absent_or_trusted(const struct fi_directory *directory, const char *name,
                              struct fi_fault *fault)
{
    struct stat status;

    if (fstatat(directory->fd, name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        return fi_trusted_check(directory, name, &status, fault);
    return errno == ENOENT || cannot(fault, "inspect", directory, name);
}

static bool take_lock(struct fi_locked_directory *locked, int64_t deadline, struct fi_fault *fault)
{
    const struct fi_directory *const directory = &locked->directory;

    if (!absent_or_trusted(directory, LOCK_NAME, fault))
        return false;
    locked->lock = openat(directory->fd, LOCK_NAME,
                          O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    /* A recursive chmod must not leave the lock open to everyone. */
    if (locked->lock < 0 || fchmod(locked->lock, 0600) != 0)
        return cannot(fault, "open", directory, LOCK_NAME);
    while (flock(locked->lock, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK)
            return cannot(fault, "lock", directory, LOCK_NAME);
        if (fi_deadline_passed(deadline))
            return fi_failf(fault, FI_FILE_UNWRITABLE,
                            "another process holds %s; try again when it has ended",
                            fi_shown(fi_path_in(directory->path, LOCK_NAME).text).text);
        fi_pause(LOCK_RETRY_MS);
    }
    return true;
}

bool fi_directory_lock(struct fi_locked_directory *locked, const char *path, int wait_milliseconds,
                       struct fi_fault *fault)
{
    locked->lock = -1;
    if (fi_directory_open(&locked->directory, path, FI_ABSENT_IS_CREATED, fault) &&
        take_lock(locked, fi_deadline_in(wait_milliseconds), fault))
        return true;
    fi_directory_unlock(locked);
    return false;
}

void fi_directory_unlock(struct fi_locked_directory *locked)
{
    if (locked->lock >= 0) {
        /* Closing is not enough if another thread has forked meanwhile. */
        flock(locked->lock, LOCK_UN);
        close(locked->lock);
    }
    locked->lock = -1;
    fi_directory_close(&locked->directory);
}

bool fi_write_all(int fd, struct fi_span text)
{
    while (text.length > 0) {
        const ssize_t written = write(fd, text.text, text.length);
        if (written < 0 && errno == EINTR)
            continue;
        if (written <= 0)
            return false;
        text = (struct fi_span){text.text + written, text.length - (size_t)written};
    }
    return true;
}

/* Makes a rename or removal durable. It has happened either way, so failure is not reported. */
static void sync_directory(const struct fi_directory *directory)
{
    const int fd = openat(directory->fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0) {
        fsync(fd);
        close(fd);
    }
}

static bool write_temporary(const struct fi_directory *directory, mode_t mode,
                            const struct fi_span *parts, size_t count)
{
    if (unlinkat(directory->fd, TEMPORARY_NAME, 0) != 0 && errno != ENOENT)
        return false;
    const int fd = openat(directory->fd, TEMPORARY_NAME,
                          O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    /* Under sudo the group and the umask are the caller's. */
    bool ok = fchown(fd, 0, 0) == 0 && fchmod(fd, mode) == 0;
    for (size_t i = 0; ok && i < count; i++)
        ok = fi_write_all(fd, parts[i]);
    ok = ok && fsync(fd) == 0;
    return close(fd) == 0 && ok;
}

bool fi_atomic_write(const struct fi_directory *directory, const char *name, mode_t mode,
                     const struct fi_span *parts, size_t count, struct fi_fault *fault)
{
    if (!absent_or_trusted(directory, name, fault) ||
        !absent_or_trusted(directory, TEMPORARY_NAME, fault))
        return false;
    if (!write_temporary(directory, mode, parts, count) ||
        renameat(directory->fd, TEMPORARY_NAME, directory->fd, name) != 0) {
        cannot(fault, "write", directory, name);
        unlinkat(directory->fd, TEMPORARY_NAME, 0);
        return false;
    }
    sync_directory(directory);
    return true;
}

bool fi_atomic_append(const struct fi_directory *directory, const char *name,
                      const struct fi_file *old, struct fi_span lines, size_t limit,
                      struct fi_fault *fault)
{
    const bool unfinished = old->length > 0 && old->text[old->length - 1] != '\n';
    const struct fi_span parts[] = {fi_file_span(old), fi_span_of(unfinished ? "\n" : ""), lines};

    if (parts[0].length + parts[1].length + lines.length > limit)
        return fi_failf(fault, FI_FILE_UNWRITABLE, "%s would pass its limit of %zu KiB; shorten it",
                        fi_shown(fi_path_in(directory->path, name).text).text, limit / 1024);
    return fi_atomic_write(directory, name, 0644, parts, FI_COUNT(parts), fault);
}

bool fi_atomic_remove(const struct fi_directory *directory, const char *name,
                      struct fi_fault *fault)
{
    if (!absent_or_trusted(directory, name, fault))
        return false;
    if (unlinkat(directory->fd, name, 0) != 0 && errno != ENOENT)
        return cannot(fault, "remove", directory, name);
    sync_directory(directory);
    return true;
}
