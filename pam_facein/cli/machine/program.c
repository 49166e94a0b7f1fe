#include "pam_facein/cli/machine/program.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"

#define DEADLINE_SECONDS 20
#define POLL_MS 2
#define OUTPUT_MAX ((size_t)1024 * 1024)
#define NOT_STARTED 127

bool program_locate(struct fi_path *path, const char *name)
{
    static const char *const directories[] = {"/usr/sbin", "/usr/bin",        "/sbin",
                                              "/bin",      "/usr/local/sbin", "/usr/local/bin"};

    if (name[0] == '/') {
        *path = fi_path_in("", name + 1);
        return access(path->text, X_OK) == 0;
    }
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
    /* Answers are read in English, and sudo 1.9.16 crashes if it has no variable at all. */
    char locale[] = "LC_ALL=C";
    char *const *list;

    /* execve changes nothing, whatever its prototype says. */
    memcpy(&list, &arguments, sizeof list);
    /* A rescue shell may have no /dev. */
    if ((nothing < 0 || dup2(nothing, STDIN_FILENO) >= 0) && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0)
        execve(path, list, (char *[]){locale, NULL});
    _exit(NOT_STARTED);
}

/* False unless the program exits by itself, in time. */
static bool await_exit(pid_t pid, const char *name, int *code, struct fi_fault *fault)
{
    const int64_t deadline = fi_deadline_in(1000 * (int64_t)DEADLINE_SECONDS);
    bool late = false;
    int status = 0;
    pid_t ended;

    while ((ended = waitpid(pid, &status, WNOHANG)) == 0) {
        late = fi_deadline_passed(deadline);
        if (late)
            kill(pid, SIGKILL);
        fi_pause(POLL_MS);
    }
    if (ended != pid)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot wait for %s", name);
    if (late)
        return fi_failf(fault, FI_SYSTEM_ERROR, "%s gave no answer in %d seconds", name,
                        DEADLINE_SECONDS);
    if (!WIFEXITED(status))
        return fi_failf(fault, FI_SYSTEM_ERROR, "%s crashed: %s", name,
                        strsignal(WTERMSIG(status)));
    *code = WEXITSTATUS(status);
    return true;
}

static void quote_failure(const char *name, struct fi_span output, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(output);
    struct fi_span first = fi_span_of("it gave no reason");
    struct fi_span line;

    if (fi_lines_next(&lines, &line))
        first = line;
    fi_failf(fault, FI_SYSTEM_ERROR, "%s failed: %s", name, fi_shown_span(first).text);
}

static bool run_into(int fd, const char *const *arguments, int *code, struct fi_fault *fault)
{
    struct fi_path path;

    if (!program_locate(&path, arguments[0]))
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot find %s; install it", arguments[0]);
    const pid_t pid = fd >= 0 ? fork() : -1;
    if (pid == 0)
        become(path.text, arguments, fd);
    if (pid < 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot start %s", arguments[0]);
    return await_exit(pid, arguments[0], code, fault);
}

enum answer program_ask(const char *const *arguments, struct fi_file *output,
                        struct fi_fault *fault)
{
    const int fd = memfd_create("output", MFD_CLOEXEC);
    enum answer answer = ANSWER_UNKNOWN;
    struct fi_file text = {0};
    int code = NOT_STARTED;

    if (run_into(fd, arguments, &code, fault)) {
        lseek(fd, 0, SEEK_SET);
        if (fi_file_read(&text, fd, arguments[0], OUTPUT_MAX, fault)) {
            if (code != NOT_STARTED)
                answer = code == 0 ? ANSWER_YES : ANSWER_NO;
            if (code != 0)
                quote_failure(arguments[0], fi_file_span(&text), fault);
        }
    }
    if (fd >= 0)
        close(fd);
    if (output != NULL)
        *output = text;
    else
        fi_file_free(&text);
    return answer;
}

bool program_run(const char *const *arguments, struct fi_file *output, struct fi_fault *fault)
{
    return program_ask(arguments, output, fault) == ANSWER_YES;
}
