/* Trusted paths, locks and atomic writes. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>

#include "common/system/atomic_file.h"
#include "tests/unit/support/files.h"

#define DIRECTORY SCRATCH "/a/b"
#define TARGET DIRECTORY "/file"

static struct fi_locked_directory locked;
static struct fi_file file;

static bool replace(const char *text)
{
    const struct fi_span part = fi_span_of(text);
    const bool ok = fi_directory_lock(&locked, DIRECTORY, 0, &fault) &&
                    fi_atomic_write(&locked.directory, "file", 0644, &part, 1, &fault);

    fi_directory_unlock(&locked);
    return ok;
}

static bool read_at(const char *path)
{
    fi_file_free(&file);
    return fi_trusted_read(&file, path, 3, &fault);
}

static void start(void)
{
    files_reset();
    SUCCEEDS(replace("old"));
}

static int open_descriptors(void)
{
    int count = 0;
    for (int fd = 0; fd < 64; fd++)
        count += fcntl(fd, F_GETFD) >= 0;
    return count;
}

ROOT_TEST_ROWS(modes_and_owners_do_not_depend_on_the_caller, 2)
{
    files_reset();
    umask(row == 0 ? 0 : 0777);
    ck_assert_int_eq(setegid(NOBODY), 0);
    SUCCEEDS(replace("new"));
    ck_assert_int_eq(setegid(0), 0);
    ck_assert_int_eq(status_of(TARGET).st_mode, S_IFREG | 0644);
    ck_assert_int_eq(status_of(TARGET).st_gid, 0);
    ck_assert_int_eq(status_of(DIRECTORY).st_mode, S_IFDIR | 0755);
    ck_assert_int_eq(status_of(DIRECTORY "/.lock").st_mode, S_IFREG | 0600);
}

ROOT_TEST_ROWS(every_step_of_a_path_must_be_roots_alone, (size_t)3 * SPOILINGS)
{
    static const char *const steps[] = {TARGET, DIRECTORY, SCRATCH "/a"};

    start();
    spoil(steps[row / SPOILINGS], row % SPOILINGS);
    const int before = open_descriptors();
    FAILS(read_at(TARGET), FI_FILE_UNSAFE);
    ck_assert_ptr_null(file.text);
    FAILS(replace("new"), FI_FILE_UNSAFE);
    ck_assert_int_eq(open_descriptors(), before);
}

ROOT_TEST_ROWS(the_lock_and_temporary_names_must_be_too, (size_t)2 * SPOILINGS)
{
    const char *const path = row < SPOILINGS ? DIRECTORY "/.lock" : DIRECTORY "/.new";

    start();
    put(path, "planted");
    spoil(path, row % SPOILINGS);
    FAILS(replace("new"), FI_FILE_UNSAFE);
    ck_assert_str_eq(content_of(TARGET), "old");
    ck_assert(exists(path) && !exists(SCRATCH "/nowhere"));
}

ROOT_TEST(odd_paths_are_refused_and_absent_ones_are_empty)
{
    struct fi_directory directory;

    start();
    SUCCEEDS(read_at(SCRATCH "//a/./b/../b/file") && strcmp(file.text, "old") == 0);
    SUCCEEDS(read_at(SCRATCH "/absent/file") && file.text == NULL);
    FAILS(read_at("file"), FI_FILE_UNSAFE);
    FAILS(read_at("srv/unit/a/b/file"), FI_FILE_UNSAFE);
    FAILS(read_at(DIRECTORY), FI_FILE_UNSAFE);
    FAILS(read_at(DIRECTORY "/"), FI_FILE_UNSAFE);
    FAILS(read_at("/tmp/.." TARGET), FI_FILE_UNSAFE);
    FAILS(fi_directory_open(&directory, repeated('/', 512), FI_ABSENT_FAILS, &fault),
          FI_FILE_UNSAFE);
    put(TARGET, "four");
    FAILS(read_at(TARGET), FI_FILE_UNREADABLE);
    FAILS(fi_file_read(&file, -1, "closed", 10, &fault), FI_FILE_UNREADABLE);
}

ROOT_TEST(a_held_lock_stops_writers_but_not_readers)
{
    struct fi_locked_directory holder;

    start();
    SUCCEEDS(fi_directory_lock(&holder, DIRECTORY, 0, &fault));
    FAILS(fi_directory_lock(&locked, DIRECTORY, 20, &fault), FI_FILE_UNWRITABLE);
    SUCCEEDS(read_at(TARGET));
    const int inherited = dup(holder.lock);
    fi_directory_unlock(&holder);
    SUCCEEDS(replace("new"));
    close(inherited);
}

ROOT_TEST(a_reader_keeps_the_old_file_and_a_crashs_remains_are_cleared)
{
    start();
    const int reader = open(TARGET, O_RDONLY);
    put(DIRECTORY "/.new", "left by a crash");
    SUCCEEDS(replace("new") && fi_file_read(&file, reader, "file", 3, &fault));
    ck_assert_str_eq(file.text, "old");
    ck_assert_str_eq(content_of(TARGET), "new");
    ck_assert(!exists(DIRECTORY "/.new"));
}

ROOT_TEST(a_write_that_fails_halfway_leaves_the_old_file)
{
    start();
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, RLIM_INFINITY});
    const bool written = replace("longer");
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    ck_assert(!written && fault.reason == FI_FILE_UNWRITABLE && !exists(DIRECTORY "/.new"));
    ck_assert_str_eq(content_of(TARGET), "old");
}

ROOT_TEST(removal_refuses_a_link_and_reports_failure)
{
    start();
    ck_assert_int_eq(symlink(TARGET, DIRECTORY "/link"), 0);
    SUCCEEDS(fi_directory_lock(&locked, DIRECTORY, 0, &fault));
    FAILS(fi_atomic_remove(&locked.directory, "link", &fault), FI_FILE_UNSAFE);
    ck_assert_int_eq(seteuid(NOBODY), 0);
    FAILS(fi_atomic_remove(&locked.directory, "file", &fault), FI_FILE_UNWRITABLE);
    ck_assert_int_eq(seteuid(0), 0);
    SUCCEEDS(fi_atomic_remove(&locked.directory, "absent", &fault));
}

ROOT_TEST(a_link_is_named_and_a_fifo_is_not_waited_for)
{
    start();
    ck_assert(symlink(TARGET, DIRECTORY "/link") == 0 && mkfifo(DIRECTORY "/fifo", 0644) == 0);
    FAILS(read_at(DIRECTORY "/link"), FI_FILE_UNSAFE);
    CONTAINS(fault.message, "is a symbolic link");
    signal(SIGALRM, SIG_DFL);
    alarm(10);
    FAILS(read_at(DIRECTORY "/fifo"), FI_FILE_UNSAFE);
    alarm(0);
}

ROOT_TEST_ROWS(a_batch_refuses_an_unsafe_name, SPOILINGS)
{
    struct fi_batch batch;

    start();
    spoil(TARGET, row);
    SUCCEEDS(fi_batch_begin(&batch, DIRECTORY, 0, &fault));
    FAILS(fi_batch_stage(&batch, "file", SPAN("new"), &fault), FI_FILE_UNSAFE);
    fi_batch_end(&batch);
}

ROOT_TEST(a_batch_publishes_nothing_that_a_crash_left)
{
    struct fi_batch batch;

    start();
    ck_assert_int_eq(mkdir(DIRECTORY "/.batch", 0755), 0);
    put(DIRECTORY "/.batch/half", "written");
    SUCCEEDS(fi_batch_begin(&batch, DIRECTORY, 0, &fault) &&
             fi_batch_stage(&batch, "file", SPAN(""), &fault) &&
             fi_batch_stage(&batch, "other", SPAN("new"), &fault));
    ck_assert(exists(TARGET) && !exists(DIRECTORY "/other"));
    SUCCEEDS(fi_batch_commit(&batch, &fault));
    fi_batch_end(&batch);
    ck_assert(!exists(TARGET) && !exists(DIRECTORY "/half") && !exists(DIRECTORY "/.batch"));
    ck_assert_str_eq(content_of(DIRECTORY "/other"), "new");
}
