#include "common/system/atomic_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"

#define LOCK_NAME ".lock"
#define TEMPORARY_NAME ".new"
#define TEMPORARY_LINK_NAME ".link"
#define STAGING_NAME ".batch"
#define LOCK_RETRY_MS 2
/* Flushing a whole file system waits for other programs' data too: not worth it for a few files. */
#define FLUSHED_SINGLY_MAX 16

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

bool fi_lock_within(int fd, int wait_milliseconds)
{
    const int64_t deadline = fi_deadline_in(wait_milliseconds);

    while (flock(fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno != EWOULDBLOCK || fi_deadline_passed(deadline))
            return false;
        fi_pause(LOCK_RETRY_MS);
    }
    return true;
}

static bool take_lock(struct fi_locked_directory *locked, int wait_milliseconds,
                      struct fi_fault *fault)
{
    const struct fi_directory *const directory = &locked->directory;

    if (!absent_or_trusted(directory, LOCK_NAME, fault))
        return false;
    locked->lock = openat(directory->fd, LOCK_NAME,
                          O_RDWR | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
    /* A recursive chmod must not leave the lock open to everyone. */
    if (locked->lock < 0 || fchmod(locked->lock, 0600) != 0)
        return cannot(fault, "open", directory, LOCK_NAME);
    if (fi_lock_within(locked->lock, wait_milliseconds))
        return true;
    if (errno != EWOULDBLOCK)
        return cannot(fault, "lock", directory, LOCK_NAME);
    return fi_failf(fault, FI_FILE_UNWRITABLE,
                    "another process holds %s; try again when it has ended",
                    fi_shown(fi_path_in(directory->path, LOCK_NAME).text).text);
}

bool fi_directory_lock(struct fi_locked_directory *locked, const char *path, int wait_milliseconds,
                       struct fi_fault *fault)
{
    locked->lock = -1;
    if (fi_directory_open(&locked->directory, path, FI_ABSENT_IS_CREATED, fault) &&
        take_lock(locked, wait_milliseconds, fault))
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

static bool write_new(const struct fi_directory *directory, const char *name, mode_t mode,
                      const struct fi_span *parts, size_t count, bool flush)
{
    const int fd =
        openat(directory->fd, name, O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0600);
    if (fd < 0)
        return false;
    /* Under sudo the group and the umask are the caller's. */
    bool ok = fchown(fd, 0, 0) == 0 && fchmod(fd, mode) == 0;
    for (size_t i = 0; ok && i < count; i++)
        ok = fi_write_all(fd, parts[i]);
    ok = ok && (!flush || fsync(fd) == 0);
    return close(fd) == 0 && ok;
}

static bool write_temporary(const struct fi_directory *directory, mode_t mode,
                            const struct fi_span *parts, size_t count)
{
    return (unlinkat(directory->fd, TEMPORARY_NAME, 0) == 0 || errno == ENOENT) &&
           write_new(directory, TEMPORARY_NAME, mode, parts, count, true);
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

bool fi_atomic_link(const struct fi_directory *directory, const char *name, const char *text,
                    struct fi_fault *fault)
{
    if ((unlinkat(directory->fd, TEMPORARY_LINK_NAME, 0) != 0 && errno != ENOENT) ||
        symlinkat(text, directory->fd, TEMPORARY_LINK_NAME) != 0 ||
        renameat(directory->fd, TEMPORARY_LINK_NAME, directory->fd, name) != 0)
        return cannot(fault, "write", directory, name);
    sync_directory(directory);
    return true;
}

bool fi_write_in_place(const struct fi_directory *directory, const char *name, size_t offset,
                       struct fi_span text, struct fi_fault *fault)
{
    struct stat status;

    if (!absent_or_trusted(directory, name, fault))
        return false;
    const int fd = openat(directory->fd, name, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    const bool opened = fd >= 0 && fstat(fd, &status) == 0;
    const bool ok = (opened && lseek(fd, (off_t)offset, SEEK_SET) >= 0 && fi_write_all(fd, text) &&
                     fsync(fd) == 0) ||
                    cannot(fault, "write", directory, name);
    if (opened && !ok && ftruncate(fd, status.st_size) != 0)
        cannot(fault, "restore", directory, name);
    if (fd >= 0)
        close(fd);
    return ok;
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

static bool discard(const struct fi_batch *batch, const char *name)
{
    return unlinkat(batch->staging.fd, name, 0) == 0;
}

static bool publish(const struct fi_batch *batch, const char *name)
{
    const int target = batch->locked.directory.fd;
    struct stat status;

    if (fstatat(batch->staging.fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return false;
    if (status.st_size > 0)
        return renameat(batch->staging.fd, name, target, name) == 0;
    return (unlinkat(target, name, 0) == 0 || errno == ENOENT) && discard(batch, name);
}

/* Takes each file out of the staging directory. Some file systems lose their place meanwhile. */
static bool drain(const struct fi_batch *batch,
                  bool (*take)(const struct fi_batch *batch, const char *name))
{
    DIR *const listing = opendir(batch->staging.path);
    bool ok = listing != NULL;

    for (bool found = true; ok && found;) {
        const struct dirent *entry;

        found = false;
        rewinddir(listing);
        for (errno = 0; ok && (entry = readdir(listing)) != NULL; errno = ok ? 0 : errno) {
            if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
                continue;
            found = true;
            ok = take(batch, entry->d_name);
        }
        ok = ok && errno == 0;
    }
    const int error = errno;
    if (listing != NULL)
        closedir(listing);
    errno = error;
    return ok;
}

bool fi_batch_begin(struct fi_batch *batch, const char *path, int wait_milliseconds,
                    struct fi_fault *fault)
{
    *batch = (struct fi_batch){.staging.fd = -1};
    return fi_directory_lock(&batch->locked, path, wait_milliseconds, fault) &&
           fi_directory_open(&batch->staging, fi_path_in(path, STAGING_NAME).text,
                             FI_ABSENT_IS_CREATED, fault) &&
           (drain(batch, discard) ||
            cannot(fault, "clear", &batch->locked.directory, STAGING_NAME));
}

bool fi_batch_stage(struct fi_batch *batch, const char *name, struct fi_span text,
                    struct fi_fault *fault)
{
    const bool flush = ++batch->count <= FLUSHED_SINGLY_MAX;

    return absent_or_trusted(&batch->locked.directory, name, fault) &&
           (write_new(&batch->staging, name, 0644, &text, 1, flush) ||
            (errno == EEXIST && discard(batch, name) &&
             write_new(&batch->staging, name, 0644, &text, 1, flush)) ||
            cannot(fault, "write", &batch->locked.directory, name));
}

static bool flush_staged(const struct fi_batch *batch)
{
    if (batch->count <= FLUSHED_SINGLY_MAX)
        return true;
    return syncfs(batch->locked.lock) == 0;
}

bool fi_batch_commit(struct fi_batch *batch, struct fi_fault *fault)
{
    if (!flush_staged(batch) || !drain(batch, publish))
        return cannot(fault, "finish writing to", &batch->locked.directory, "");
    sync_directory(&batch->locked.directory);
    return true;
}

void fi_batch_end(struct fi_batch *batch)
{
    if (batch->staging.fd >= 0 && drain(batch, discard))
        unlinkat(batch->locked.directory.fd, STAGING_NAME, AT_REMOVEDIR);
    fi_directory_close(&batch->staging);
    fi_directory_unlock(&batch->locked);
}
