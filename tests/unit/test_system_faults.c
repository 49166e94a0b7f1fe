/* What holds of trusted files when a system call fails, and the order in which they reach the disk.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

#include "common/system/atomic_file.h"
#include "tests/unit/support/files.h"

#define TARGET SCRATCH "/file"

/* A letter for each call: Fsync, Syncfs, Rename, Close, Lock, sTat, stat by Name, Open, reaD. */
static char calls[4096];
static char failing;
static int failures_skipped;
static void (*before_open)(const char *name);

/* Notes the call, and tells whether it is the one to fail. */
static bool fails(char call)
{
    const int error = errno;

    fi_append(calls, sizeof calls, "%c", call);
    errno = error;
    if (call != failing || failures_skipped-- > 0)
        return false;
    failing = '\0';
    errno = EIO;
    return true;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists */

/* The call does its work before it reports failure, so only a check of its result can notice. */
#define FALLIBLE(type, name, letter, parameters, arguments)                                        \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        const type result = __real_##name arguments;                                               \
        return fails(letter) ? -1 : result;                                                        \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
FALLIBLE(int, fsync, 'F', (int fd), (fd))
FALLIBLE(int, syncfs, 'S', (int fd), (fd))
FALLIBLE(int, renameat, 'R', (int a, const char *b, int c, const char *d), (a, b, c, d))
FALLIBLE(int, flock, 'L', (int fd, int operation), (fd, operation))
FALLIBLE(int, fstat64, 'T', (int fd, struct stat *status), (fd, status))
FALLIBLE(ssize_t, read, 'D', (int fd, void *out, size_t n), (fd, out, n))
FALLIBLE(ssize_t, __read_chk, 'D', (int fd, void *out, size_t n, size_t room), (fd, out, n, room))
FALLIBLE(int, __openat64_2, 'O', (int at, const char *name, int flags), (at, name, flags))
/* clang-format on */

int __real_close(int fd);
int __real_fstatat64(int directory, const char *name, struct stat *status, int flags);
int __real_openat64(int directory, const char *name, int flags, ...);

/* Only closing a file that was written can lose anything. */
int __wrap_close(int fd)
{
    const bool written = (fcntl(fd, F_GETFL) & O_ACCMODE) == O_WRONLY;
    const int result = __real_close(fd);

    return written && fails('C') ? -1 : result;
}

int __wrap_fstatat64(int directory, const char *name, struct stat *status, int flags)
{
    return fails('N') ? -1 : __real_fstatat64(directory, name, status, flags);
}

int __wrap_openat64(int directory, const char *name, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    const mode_t mode = (flags & O_CREAT) != 0 ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    if (before_open != NULL)
        before_open(name);
    return fails('O') ? -1 : __real_openat64(directory, name, flags, mode);
}

static bool replace(void)
{
    struct fi_locked_directory locked;
    const bool ok = fi_directory_lock(&locked, SCRATCH, 1000, &fault) &&
                    fi_atomic_write(&locked.directory, "file", 0644, &SPAN("new"), 1, &fault);

    fi_directory_unlock(&locked);
    return ok;
}

static void start(void)
{
    files_reset();
    put(TARGET, "old");
    calls[0] = '\0';
}

/* The flushes and renames so far. */
static const char *disk_order(void)
{
    static char order[sizeof calls];
    size_t length = 0;

    for (const char *call = calls; *call != '\0'; call++) {
        if (strchr("FSR", *call) != NULL)
            order[length++] = *call;
    }
    order[length] = calls[0] = '\0';
    return order;
}

ROOT_TEST_ROWS(a_failed_call_never_passes_for_an_absent_file, 3)
{
    struct fi_file file;
    int skipped = 0;

    start();
    for (;; skipped++) {
        failing = "OTD"[row];
        failures_skipped = skipped;
        const bool ok = fi_trusted_read(&file, TARGET, 10, &fault);
        if (failing != '\0')
            break;
        ck_assert_msg(!ok && fault.reason == FI_FILE_UNREADABLE, "call %d", skipped);
    }
    failing = '\0';
    ck_assert(skipped >= 2 && strcmp(file.text, "old") == 0);
    fi_file_free(&file);
}

ROOT_TEST_ROWS(a_failed_call_leaves_the_old_file, 4)
{
    start();
    failing = "NLFC"[row];
    FAILS(replace(), FI_FILE_UNWRITABLE);
    ck_assert_str_eq(content_of(TARGET), "old");
    ck_assert(!exists(SCRATCH "/.new"));
}

ROOT_TEST(content_is_flushed_before_its_name_and_the_name_after)
{
    struct fi_locked_directory locked;

    start();
    SUCCEEDS(replace());
    ck_assert_str_eq(disk_order(), "FRF");
    SUCCEEDS(fi_directory_lock(&locked, SCRATCH, 0, &fault) &&
             fi_atomic_remove(&locked.directory, "file", &fault));
    ck_assert_str_eq(disk_order(), "F");
}

ROOT_TEST(an_append_stops_at_the_limit)
{
    char text[] = "old";
    const struct fi_file old = {.text = text, .length = strlen(text)};
    struct fi_locked_directory locked;

    start();
    SUCCEEDS(fi_directory_lock(&locked, SCRATCH, 0, &fault));
    FAILS(fi_atomic_append(&locked.directory, "file", &old, SPAN("new\n"), 7, &fault),
          FI_FILE_UNWRITABLE);
    SUCCEEDS(fi_atomic_append(&locked.directory, "file", &old, SPAN("new\n"), 8, &fault));
    fi_directory_unlock(&locked);
}

ROOT_TEST_ROWS(a_batch_is_flushed_before_any_of_it_is_published, 2)
{
    struct fi_batch batch;

    start();
    SUCCEEDS(fi_batch_begin(&batch, SCRATCH, 0, &fault));
    for (size_t length = 1; length <= (row == 0 ? 2 : 40); length++)
        SUCCEEDS(fi_batch_stage(&batch, repeated('n', length), SPAN("new"), &fault));
    SUCCEEDS(fi_batch_commit(&batch, &fault));
    fi_batch_end(&batch);
    const char *const order = disk_order();
    if (row == 0)
        ck_assert_str_eq(order, "FFRRF");
    else
        ck_assert(strchr(order, 'S') + 1 == strchr(order, 'R') && strstr(order, "RF") != NULL);
}

static void plant_link_as_lock(const char *name)
{
    if (strcmp(name, ".lock") == 0)
        ck_assert_int_eq(symlink(TARGET, SCRATCH "/.lock"), 0);
}

static void plant_second_name(const char *name)
{
    if (strcmp(name, ".new") == 0)
        ck_assert_int_eq(link(TARGET, SCRATCH "/.new"), 0);
}

ROOT_TEST_ROWS(a_name_planted_after_its_check_is_not_followed, 2)
{
    start();
    before_open = row == 0 ? plant_link_as_lock : plant_second_name;
    FAILS(replace(), FI_FILE_UNWRITABLE);
    ck_assert_str_eq(content_of(TARGET), "old");
    ck_assert_int_eq(status_of(TARGET).st_mode, S_IFREG | 0644);
}
