#include "common/registry/registry_command.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/formats/credential_line.h"
#include "common/proof/challenge.h"
#include "common/system/helper.h"
#include "common/system/helper_account.h"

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

static bool choose_identity(struct fi_launch *launch, struct fi_fault *fault)
{
    uid_t real, effective, saved;

    if (getresuid(&real, &effective, &saved) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot learn who the caller is");
    launch->from_root = real == 0 || effective == 0 || saved == 0;
    if (launch->from_root)
        return fi_launch_as(launch, FI_REGISTRY_ACCOUNT, "facein-fleet(7)", real, fault);
    /* A screen locker cannot become anyone else, but it can leave a set-group-ID group behind. */
    launch->uid = effective;
    launch->gid = getgid();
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

bool fi_registry_command_run(struct fi_file *output, const char *path, const char *user,
                             uint16_t seconds, struct fi_fault *fault)
{
    char search_path[] = "PATH=/usr/sbin:/usr/bin:/sbin:/bin";
    struct fi_helper helper = {
        .launch = {.exec = execve,
                   .arguments = (const char *const[]){path, user, NULL},
                   .environment = (char *const[]){search_path, NULL},
                   .seconds = seconds},
        .limit = FI_CREDENTIAL_FILE_MAX,
        .cancelled = fi_interrupted,
    };
    struct fi_reply reply;

    *output = (struct fi_file){0};
    if (user[0] == '-' || strlen(user) > FI_USER_MAX || strlen(path) >= FI_PATH_SIZE)
        return fi_failf(fault, FI_BAD_INPUT,
                        "it is not given a name that is too long or looks like an option");
    if (!check_program(path, fault) || !choose_identity(&helper.launch, fault))
        return false;
    if (fi_helper_run(&helper, &reply, fault)) {
        *output = reply.output;
        fi_file_free(&reply.errors);
        return true;
    }
    if (reply.ending.kind == FI_TOO_LATE)
        fi_failf(fault, FI_REGISTRY_DOWN, "it did not finish within the registry_timeout of %u s",
                 seconds);
    quote_last_complaint(&reply.errors, fault);
    fi_reply_free(&reply);
    return false;
}
