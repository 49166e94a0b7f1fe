#include "pam_facein/cli/machine/program.h"

#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/helper.h"

#define DEADLINE_SECONDS 20
#define OUTPUT_MAX ((size_t)1024 * 1024)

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

static int exec_located(const char *name, char *const *arguments, char *const *environment)
{
    struct fi_path path;

    return program_locate(&path, name) ? execve(path.text, arguments, environment) : -1;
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

static enum answer judge(const char *name, const struct fi_reply *reply, struct fi_fault *fault)
{
    switch (reply->ending.kind) {
    case FI_EXITED:
        quote_failure(name, fi_file_span(&reply->output), fault);
        return fi_reply_not_run(reply) ? ANSWER_UNKNOWN : ANSWER_NO;
    case FI_TOO_LATE:
        fi_failf(fault, FI_SYSTEM_ERROR, "%s gave no answer in %d seconds", name, DEADLINE_SECONDS);
        break;
    case FI_KILLED:
        fi_failf(fault, FI_SYSTEM_ERROR, "%s crashed: %s", name, strsignal(reply->ending.value));
        break;
    default:
        fi_fail_at(fault, "%s failed", name);
    }
    return ANSWER_UNKNOWN;
}

enum answer program_ask(const char *const *arguments, struct fi_file *output,
                        struct fi_fault *fault)
{
    /* Answers are read in English, and sudo 1.9.16 crashes if it has no variable at all. */
    char locale[] = "LC_ALL=C";
    const struct fi_helper helper = {
        .launch = {.exec = exec_located,
                   .arguments = arguments,
                   .environment = (char *const[]){locale, NULL},
                   .streams = FI_ERRORS_IN_OUTPUT,
                   .seconds = DEADLINE_SECONDS,
                   .attached = true},
        .limit = OUTPUT_MAX,
    };
    enum answer answer = ANSWER_UNKNOWN;
    struct fi_reply reply = {0};
    struct fi_path path;

    if (!program_locate(&path, arguments[0]))
        fi_failf(fault, FI_SYSTEM_ERROR, "cannot find %s; install it", arguments[0]);
    else
        answer =
            fi_helper_run(&helper, &reply, fault) ? ANSWER_YES : judge(arguments[0], &reply, fault);
    if (reply.ending.kind != FI_EXITED)
        fi_file_free(&reply.output);
    if (output != NULL) {
        *output = reply.output;
        reply.output = (struct fi_file){0};
    }
    fi_reply_free(&reply);
    return answer;
}

bool program_run(const char *const *arguments, struct fi_file *output, struct fi_fault *fault)
{
    return program_ask(arguments, output, fault) == ANSWER_YES;
}
