/* Asking through a program that behaves as ssh-askpass does. */
#include "pam_facein/cli/ui/question.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/helper.h"

#define PROMPT_SIZE 2048
#define OUTPUT_MAX ((size_t)64 * 1024)

/* These three run in the child, so our own environment stays as it is. */
static int exec_to_confirm(const char *program, char *const *arguments, char *const *unused)
{
    (void)unused;
    return setenv("SSH_ASKPASS_PROMPT", "confirm", 1) == 0 ? execvp(program, arguments) : -1;
}

static int exec_to_tell(const char *program, char *const *arguments, char *const *unused)
{
    (void)unused;
    return setenv("SSH_ASKPASS_PROMPT", "none", 1) == 0 ? execvp(program, arguments) : -1;
}

static int exec_to_ask(const char *program, char *const *arguments, char *const *unused)
{
    (void)unused;
    return unsetenv("SSH_ASKPASS_PROMPT") == 0 ? execvp(program, arguments) : -1;
}

/* An askpass that knows no confirm mode shows a text box, where "no" must mean no. */
static bool take_reply(const struct question *question, const char *output, struct fi_fault *fault)
{
    const struct fi_span line = {output, strcspn(output, "\r\n")};

    if (question->reply == NULL)
        return line.length == 0 || reply_is_yes(line) || fi_fail(fault, FI_REFUSED);
    memset(question->reply, 0, question->size);
    memcpy(question->reply, line.text, MIN(line.length, question->size - 1));
    return true;
}

bool askpass_ask(const struct question *question, struct fi_fault *fault)
{
    char prompt[PROMPT_SIZE] = "";

    question_append(prompt, sizeof prompt, question);
    const struct fi_helper helper = {
        .launch = {.exec = question->notice          ? exec_to_tell
                           : question->reply == NULL ? exec_to_confirm
                                                     : exec_to_ask,
                   .arguments = (const char *const[]){question->askpass, prompt, NULL},
                   .streams = FI_ERRORS_SHOWN,
                   .attached = true},
        .limit = OUTPUT_MAX,
        .cancelled = question->cancelled,
        .context = question->context,
    };
    struct fi_reply said;
    bool ok = fi_helper_run(&helper, &said, fault);

    if (ok)
        ok = take_reply(question, said.output.text, fault);
    else if (fi_reply_not_run(&said))
        fi_failf(fault, FI_CONVERSATION_FAILED, "cannot run %s; check SSH_ASKPASS",
                 fi_shown(question->askpass).text);
    else if (said.ending.kind != FI_NOT_KNOWN)
        fi_failf(fault, FI_REFUSED, "the request was refused");
    else if (fault->reason != FI_CANCELLED)
        fi_fail_at(fault, "%s", fi_shown(question->askpass).text);
    fi_reply_free(&said);
    return ok;
}
