#include "common/registry/registry_command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/formats/credential_line.h"
#include "common/proof/challenge.h"
#include "common/system/supervisor.h"

#define NOBODY 65534
#define INTERRUPT_CHECK_MS 100
#define GRACE_MS 1000

/* What the command writes. Both are held to the same limit. */
enum stream {
    OUTPUT,
    ERRORS,
    STREAMS
};

struct run {
    struct fi_supervised command;
    struct fi_file received[STREAMS];
    int64_t deadline;
    uint16_t seconds;
};

/* Every directory on the way is root's alone, so the name means the same file when it is run. */
static bool check_program(const char *path, struct fi_fault *fault)
{
    const char *const slash = strrchr(path, '/');
    char parent[FI_PATH_SIZE];
    struct fi_directory directory;
    struct stat status;

    if (slash == NULL ||
        !fi_span_copy((struct fi_span){path, (size_t)(slash - path) + 1}, parent, sizeof parent))
        return fi_failf(fault, FI_FILE_UNSAFE, "%s is not an absolute path", fi_shown(path).text);
    const struct fi_shown shown = fi_shown(path);
    const bool ok = fi_directory_open(&directory, parent, FI_ABSENT_FAILS, fault) &&
                    (fstatat(directory.fd, slash + 1, &status, AT_SYMLINK_NOFOLLOW) == 0 ||
                     fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot find %s", shown.text)) &&
                    fi_trusted_check(&directory, slash + 1, &status, fault);
    fi_directory_close(&directory);
    return ok;
}

static bool find_account(struct fi_launch *launch, uid_t caller, struct fi_fault *fault)
{
    char strings[4096];
    struct passwd entry;
    struct passwd *found = NULL;

    errno = getpwnam_r(FI_REGISTRY_ACCOUNT, &entry, strings, sizeof strings, &found);
    if (errno != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot look up " FI_REGISTRY_ACCOUNT);
    if (found == NULL)
        return fi_failf(fault, FI_SYSTEM_ERROR,
                        "there is no account " FI_REGISTRY_ACCOUNT
                        " to run it as; run 'systemd-sysusers', or see facein-fleet(7)");
    if (entry.pw_uid == 0 || entry.pw_gid == 0 || entry.pw_uid == NOBODY || entry.pw_uid == caller)
        return fi_failf(fault, FI_SYSTEM_ERROR,
                        "the account " FI_REGISTRY_ACCOUNT " shares an id with root, nobody or "
                        "the caller; give it a user id and a group of its own");
    launch->uid = entry.pw_uid;
    launch->gid = entry.pw_gid;
    return true;
}

static bool choose_identity(struct fi_launch *launch, struct fi_fault *fault)
{
    uid_t real, effective, saved;

    if (getresuid(&real, &effective, &saved) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot learn who the caller is");
    launch->from_root = real == 0 || effective == 0 || saved == 0;
    if (launch->from_root)
        return find_account(launch, real, fault);
    /* A screen locker cannot become anyone else, but it can leave a set-group-ID group behind. */
    launch->uid = effective;
    launch->gid = getgid();
    return true;
}

/* sudo blocks these signals while it authenticates, so Ctrl-C shows only as pending. */
static bool interrupted(void)
{
    sigset_t pending;

    return sigpending(&pending) == 0 &&
           (sigismember(&pending, SIGINT) == 1 || sigismember(&pending, SIGQUIT) == 1);
}

/* Takes all that a stream holds now. At its end, takes it off the watch. */
static bool drain(struct pollfd *watch, struct fi_file *file, struct fi_fault *fault)
{
    while (watch->fd >= 0) {
        const ssize_t got =
            read(watch->fd, file->text + file->length, FI_CREDENTIAL_FILE_MAX + 1 - file->length);
        if (got < 0)
            return errno == EAGAIN ||
                   fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot read its output");
        file->length += (size_t)got;
        if (file->length > FI_CREDENTIAL_FILE_MAX)
            return fi_failf(fault, FI_REGISTRY_DOWN, "it wrote more than the limit of %zu KiB",
                            FI_CREDENTIAL_FILE_MAX / 1024);
        if (got == 0)
            watch->fd = -1;
    }
    return true;
}

/* Reads until the command has ended. A process that it left behind is not waited for. */
static bool collect(struct run *run, struct fi_fault *fault)
{
    struct pollfd watch[] = {
        [OUTPUT] = {.fd = run->command.output, .events = POLLIN},
        [ERRORS] = {.fd = run->command.errors, .events = POLLIN},
        [STREAMS] = {.fd = run->command.supervisor.channel, .events = POLLIN},
    };

    do {
        if (interrupted())
            return fi_fail(fault, FI_CANCELLED);
        if (fi_deadline_passed(run->deadline))
            return fi_failf(fault, FI_REGISTRY_DOWN,
                            "it did not finish within the registry_timeout of %u s", run->seconds);
        if (poll(watch, FI_COUNT(watch), fi_deadline_left(run->deadline, INTERRUPT_CHECK_MS)) < 0 &&
            errno != EINTR)
            return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot wait for it");
        for (size_t i = 0; i < STREAMS; i++) {
            if (!drain(&watch[i], &run->received[i], fault))
                return false;
        }
    } while (watch[STREAMS].revents == 0);
    return true;
}

static void quote_last_complaint(const struct fi_file *errors, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(fi_file_span(errors));
    struct fi_span line, last = {"", 0};
    char shown[300];

    while (fi_lines_next(&lines, &line))
        last = line;
    fi_escape(shown, sizeof shown, last, "");
    if (last.length > 0)
        fi_append(fault->message, sizeof fault->message, ": %s", shown);
}

static bool supervise(struct run *run, const struct fi_launch *launch, struct fi_fault *fault)
{
    for (size_t i = 0; i < STREAMS; i++) {
        run->received[i].text = calloc(FI_CREDENTIAL_FILE_MAX + 1, 1);
        if (run->received[i].text == NULL)
            return fi_fail(fault, FI_NO_MEMORY);
    }
    if (!fi_supervised_start(&run->command, launch, fault))
        return false;
    const bool ok = collect(run, fault) && fi_supervised_succeeded(&run->command, fault);
    fi_supervised_end(&run->command, GRACE_MS);
    if (!ok)
        quote_last_complaint(&run->received[ERRORS], fault);
    return ok;
}

bool fi_registry_command_run(struct fi_file *output, const char *path, const char *user,
                             uint16_t seconds, struct fi_fault *fault)
{
    char program[FI_PATH_SIZE], name[FI_USER_MAX + 1];
    char search_path[] = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";
    struct run run = {.deadline = fi_deadline_in(1000 * (int64_t)seconds), .seconds = seconds};
    struct fi_launch launch = {
        .arguments = (char *const[]){program, name, NULL},
        .environment = (char *const[]){search_path, NULL},
        .lifetime_ms = 1000 * seconds + GRACE_MS,
    };

    *output = (struct fi_file){0};
    if (user[0] == '-' || !fi_span_copy(fi_span_of(user), name, sizeof name) ||
        !fi_span_copy(fi_span_of(path), program, sizeof program))
        return fi_failf(fault, FI_BAD_INPUT,
                        "it is not given a name that is too long or looks like an option");
    const bool ok = check_program(path, fault) && choose_identity(&launch, fault) &&
                    supervise(&run, &launch, fault);
    if (ok)
        *output = run.received[OUTPUT];
    else
        fi_file_free(&run.received[OUTPUT]);
    fi_file_free(&run.received[ERRORS]);
    return ok;
}
