/* The whole of the caller's command, for the routes that show it to the person who approves. */
#include "pam_facein/module/attempt.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/system/process.h"

static enum fi_input find_input(void)
{
    struct stat input;
    struct stat null;

    if (isatty(STDIN_FILENO) == 1)
        return FI_INPUT_TERMINAL;
    /* What cannot be told may feed the command, as a file does. */
    if (fstat(STDIN_FILENO, &input) != 0)
        return errno == EBADF ? FI_INPUT_NONE : FI_INPUT_FILE;
    if (S_ISFIFO(input.st_mode) || S_ISSOCK(input.st_mode))
        return FI_INPUT_PIPE;
    const bool is_null =
        S_ISCHR(input.st_mode) && stat("/dev/null", &null) == 0 && input.st_rdev == null.st_rdev;
    return is_null ? FI_INPUT_NONE : FI_INPUT_FILE;
}

static const char *find_origin(const struct attempt *attempt)
{
    if (attempt->caller.remote_host[0] != '\0' || attempt->caller.is_sshd)
        return attempt->caller.remote_host;
    return caller_terminal(attempt);
}

static bool gather_line(struct fi_command *command, const struct caller *caller,
                        struct fi_fault *fault)
{
    char buffer[2 * FI_LONG_CHALLENGE_MAX];
    struct fi_span line = fi_process_file(getpid(), "cmdline", buffer, sizeof buffer);
    const bool whole = line.length < sizeof buffer;
    struct fi_span called;

    if (whole && (line.length == 0 || line.text[line.length - 1] != '\0'))
        return fi_failf(fault, FI_NO_ROUTE, "the command line cannot be read from /proc");
    fi_span_split(&line, '\0', &called);
    const struct fi_span kept = fi_span_take(&line, sizeof command->arguments);
    memcpy(command->arguments, kept.text, kept.length);
    command->arguments_length = kept.length;
    return (fi_span_copy(fi_span_of(caller_program(caller, called)), command->program,
                         sizeof command->program) &&
            whole && line.length == 0) ||
           fi_fail(fault, FI_TOO_LONG);
}

static bool gather_directory(struct fi_command *command, struct fi_fault *fault)
{
    if (getcwd(command->directory, sizeof command->directory) != NULL)
        return true;
    command->directory[0] = '\0';
    return (errno != ERANGE && errno != ENAMETOOLONG) || fi_fail(fault, FI_TOO_LONG);
}

bool command_gather(struct fi_command *command, const struct attempt *attempt,
                    struct fi_fault *fault)
{
    *command = (struct fi_command){.input = find_input()};
    if (!fi_span_copy(fi_span_of(find_origin(attempt)), command->from, sizeof command->from))
        return fi_fail(fault, FI_TOO_LONG);
    /* A server's own command line is not what is approved, and is not for strangers. */
    if (!attempt->caller.service->runs_command)
        return true;
    return gather_line(command, &attempt->caller, fault) && gather_directory(command, fault);
}
