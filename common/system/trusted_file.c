#include "common/system/trusted_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"

#define FIRST_READ 4096

struct fi_path fi_path_in(const char *directory, const char *name)
{
    struct fi_path path = {""};
    const size_t length = strlen(directory);
    const bool has_slash = length > 0 && directory[length - 1] == '/';

    fi_append(path.text, sizeof path.text, "%s%s%s", directory, has_slash ? "" : "/", name);
    return path;
}

static bool check(const char *path, const struct stat *status, mode_t type, struct fi_fault *fault)
{
    if (S_ISLNK(status->st_mode))
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "%s is a symbolic link; replace it with what it points to",
                        fi_shown(path).text);
    if ((status->st_mode & S_IFMT) != type)
        return fi_failf(fault, FI_FILE_UNSAFE, "%s is not a %s; move it away", fi_shown(path).text,
                        type == S_IFDIR ? "directory" : "regular file");
    if (status->st_uid != 0)
        return fi_failf(
            fault, FI_FILE_UNSAFE,
            "%s does not belong to root; check its content, then run 'chown root' on it",
            fi_shown(path).text);
    if ((status->st_mode & (S_IWGRP | S_IWOTH)) != 0)
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "%s is writable by others than root; check its content, then run "
                        "'chmod go-w' on it",
                        fi_shown(path).text);
    return true;
}

bool fi_trusted_check(const struct fi_directory *directory, const char *name,
                      const struct stat *status, struct fi_fault *fault)
{
    return check(fi_path_in(directory->path, name).text, status, S_IFREG, fault);
}

static int open_step(int parent, const char *name, enum fi_if_absent if_absent)
{
    const int flags = O_PATH | O_NOFOLLOW | O_CLOEXEC;
    const int fd = openat(parent, name, flags);

    if (fd >= 0 || errno != ENOENT || if_absent != FI_ABSENT_IS_CREATED)
        return fd;
    /* The caller's umask must not hide the directory from screen lockers. */
    if (mkdirat(parent, name, 0755) == 0 ? fchmodat(parent, name, 0755, 0) != 0 : errno != EEXIST)
        return -1;
    return openat(parent, name, flags);
}

/* Moves the directory down to one of its children. */
static bool descend(struct fi_directory *directory, const char *name, enum fi_if_absent if_absent,
                    bool anyones, struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(directory->path, name[0] == '/' ? "" : name);
    const int fd = open_step(directory->fd, name, if_absent);
    const int error = errno;
    struct stat status;

    fi_directory_close(directory);
    directory->fd = fd;
    memcpy(directory->path, path.text, sizeof directory->path);
    errno = error;
    if (fd < 0 && error == ENOENT && if_absent == FI_ABSENT_IS_EMPTY)
        return true;
    if (fd < 0 || fstat(fd, &status) != 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", fi_shown(path.text).text);
    return (anyones && S_ISDIR(status.st_mode)) || check(path.text, &status, S_IFDIR, fault);
}

static bool walk(struct fi_directory *directory, const char *path, enum fi_if_absent if_absent,
                 bool anyones, struct fi_fault *fault)
{
    struct fi_span rest = fi_span_of(path);

    *directory = (struct fi_directory){.fd = -1};
    if (path[0] != '/' || rest.length >= FI_PATH_SIZE)
        return fi_failf(fault, FI_FILE_UNSAFE, "%s is not an absolute path of under %d bytes",
                        fi_shown(path).text, FI_PATH_SIZE);
    bool ok = descend(directory, "/", FI_ABSENT_FAILS, anyones, fault);
    while (ok && directory->fd >= 0 && rest.length > 0) {
        char name[FI_PATH_SIZE];
        struct fi_span step;

        fi_span_split(&rest, '/', &step);
        if (step.length > 0 && fi_span_copy(step, name, sizeof name))
            ok = descend(directory, name, if_absent, anyones, fault);
    }
    if (!ok)
        fi_directory_close(directory);
    return ok;
}

bool fi_directory_open(struct fi_directory *directory, const char *path,
                       enum fi_if_absent if_absent, struct fi_fault *fault)
{
    return walk(directory, path, if_absent, false, fault);
}

bool fi_directory_open_anyones(struct fi_directory *directory, const char *path,
                               enum fi_if_absent if_absent, struct fi_fault *fault)
{
    return walk(directory, path, if_absent, true, fault);
}

void fi_directory_close(struct fi_directory *directory)
{
    if (directory->fd >= 0)
        close(directory->fd);
    directory->fd = -1;
}

static bool read_all(struct fi_file *file, int fd, const char *name, size_t limit,
                     struct fi_fault *fault)
{
    size_t capacity = 0;

    for (;;) {
        if (file->length == capacity) {
            capacity = capacity == 0 ? FIRST_READ : 2 * capacity;
            char *const grown = realloc(file->text, capacity + 1);
            if (grown == NULL)
                return fi_fail(fault, FI_NO_MEMORY);
            file->text = grown;
        }
        const ssize_t got = read(fd, file->text + file->length, capacity - file->length);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot read %s", fi_shown(name).text);
        file->length += (size_t)got;
        file->text[file->length] = '\0';
        if (file->length > limit)
            return fi_failf(fault, FI_FILE_UNREADABLE,
                            "%s is larger than the limit of %zu KiB; shorten it",
                            fi_shown(name).text, limit / 1024);
        if (got == 0)
            return true;
    }
}

bool fi_file_read(struct fi_file *file, int fd, const char *name, size_t limit,
                  struct fi_fault *fault)
{
    *file = (struct fi_file){0};
    if (read_all(file, fd, name, limit, fault))
        return true;
    fi_file_free(file);
    return false;
}

bool fi_trusted_open_in(int *opened, const struct fi_directory *directory, const char *name,
                        struct fi_fault *fault)
{
    const struct fi_path path = fi_path_in(directory->path, name);
    struct stat status = {.st_mode = S_IFLNK};

    *opened = -1;
    if (directory->fd < 0)
        return true;
    const int fd =
        openat(directory->fd, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 && errno == ENOENT)
        return true;
    if (fd < 0 && errno == ELOOP)
        return check(path.text, &status, S_IFREG, fault);
    if (fd < 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", fi_shown(path.text).text);
    const bool ok =
        (fstat(fd, &status) == 0 ||
         fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot inspect %s", fi_shown(path.text).text)) &&
        check(path.text, &status, S_IFREG, fault);
    if (ok)
        *opened = fd;
    else
        close(fd);
    return ok;
}

bool fi_trusted_read_in(struct fi_file *file, const struct fi_directory *directory,
                        const char *name, size_t limit, struct fi_fault *fault)
{
    int fd = -1;

    *file = (struct fi_file){0};
    if (!fi_trusted_open_in(&fd, directory, name, fault))
        return false;
    if (fd < 0)
        return true;
    const bool ok = fi_file_read(file, fd, fi_path_in(directory->path, name).text, limit, fault);
    close(fd);
    return ok;
}

bool fi_trusted_read(struct fi_file *file, const char *path, size_t limit, struct fi_fault *fault)
{
    const char *const slash = strrchr(path, '/');
    char parent[FI_PATH_SIZE];
    struct fi_directory directory;

    *file = (struct fi_file){0};
    if (slash == NULL || slash[1] == '\0' ||
        !fi_span_copy((struct fi_span){path, (size_t)(slash - path) + 1}, parent, sizeof parent))
        return fi_failf(fault, FI_FILE_UNSAFE, "%s is not a file's absolute path",
                        fi_shown(path).text);
    const bool ok = fi_directory_open(&directory, parent, FI_ABSENT_IS_EMPTY, fault) &&
                    fi_trusted_read_in(file, &directory, slash + 1, limit, fault);
    fi_directory_close(&directory);
    return ok;
}

struct fi_span fi_file_span(const struct fi_file *file)
{
    return (struct fi_span){file->text != NULL ? file->text : "", file->length};
}

void fi_file_free(struct fi_file *file)
{
    free(file->text);
    *file = (struct fi_file){0};
}
