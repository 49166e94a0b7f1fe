#include "pam_facein/cli/services/program.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/escape.h"

#define DEADLINE_MS 60000
#define POLL_MS 2
#define OUTPUT_MAX ((size_t)1024 * 1024)
#define NOT_STARTED 127

bool program_locate(struct fi_path *path, const char *name)
{
    static const char *const directories[] = {"/usr/sbin", "/usr/bin",        "/sbin",
                                              "/bin",      "/usr/local/sbin", "/usr/local/bin"};

    for (size_t i = 0; i < FI_COUNT(directories); i++) {
        *path = fi_path_in(directories[i], name);
        if (access(path->text, X_OK) == 0)
            return true;
    }
    return false;
}

static _Noreturn void become(const char *path, const char *const *arguments, int output)
{
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    char *const *list;

    /* execve changes nothing, whatever its prototype says. */
    memcpy(&list, &arguments, sizeof list);
    /* A rescue shell may have no /dev. */
    if ((nothing < 0 || dup2(nothing, STDIN_FILENO) >= 0) && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0)
        execve(path, list, (char *[]){NULL});
    _exit(NOT_STARTED);
}

static bool ends_well(pid_t pid)
{
    const int64_t deadline = fi_deadline_in(DEADLINE_MS);
    int status = 0;
    pid_t ended;

    while ((ended = waitpid(pid, &status, WNOHANG)) == 0) {
        if (fi_deadline_passed(deadline))
            kill(pid, SIGKILL);
        fi_pause(POLL_MS);
    }
    return ended == pid && WIFEXITED(status) && WEXITSTATUS(status) == 0;
}

static bool quote_failure(const char *name, struct fi_span output, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(output);
    struct fi_span first = fi_span_of("it gave no reason");
    struct fi_span line;

    if (fi_lines_next(&lines, &line))
        first = line;
    return fi_failf(fault, FI_SYSTEM_ERROR, "%s failed: %s", name, fi_shown_span(first).text);
}

bool program_run(const char *const *arguments, struct fi_file *output, struct fi_fault *fault)
{
    struct fi_file text = {0};
    struct fi_path path;

    if (output != NULL)
        *output = text;
    if (!program_locate(&path, arguments[0]))
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot find %s; install it", arguments[0]);
    const int fd = memfd_create("output", MFD_CLOEXEC);
    const pid_t pid = fd >= 0 ? fork() : -1;
    if (pid == 0)
        become(path.text, arguments, fd);
    bool ok = pid > 0 || fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot start %s", arguments[0]);
    const bool succeeded = ok && ends_well(pid);
    lseek(fd, 0, SEEK_SET);
    ok = ok && fi_file_read(&text, fd, arguments[0], OUTPUT_MAX, fault) &&
         (succeeded || quote_failure(arguments[0], fi_file_span(&text), fault));
    if (fd >= 0)
        close(fd);
    if (output != NULL)
        *output = text;
    else
        fi_file_free(&text);
    return ok;
}
