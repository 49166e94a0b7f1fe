#include "pam_facein/cli/ui/askpass.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/helper.h"

#define OUTPUT_MAX ((size_t)64 * 1024)

/* These two run in the child, so our own environment stays as it is. */
static int exec_to_confirm(const char *program, char *const *arguments, char *const *unused)
{
    (void)unused;
    return setenv("SSH_ASKPASS_PROMPT", "confirm", 1) == 0 ? execvp(program, arguments) : -1;
}

static int exec_to_ask(const char *program, char *const *arguments, char *const *unused)
{
    (void)unused;
    return unsetenv("SSH_ASKPASS_PROMPT") == 0 ? execvp(program, arguments) : -1;
}

bool askpass_run(const struct askpass *askpass, const char *prompt, char *reply, size_t size,
                 struct fi_fault *fault)
{
    const struct fi_helper helper = {
        .launch = {.exec = askpass->confirm ? exec_to_confirm : exec_to_ask,
                   .arguments = (const char *const[]){askpass->program, prompt, NULL},
                   .streams = FI_ERRORS_SHOWN,
                   .attached = true},
        .limit = OUTPUT_MAX,
        .cancelled = askpass->cancelled,
        .context = askpass->context,
    };
    struct fi_reply said;
    const bool ok = fi_helper_run(&helper, &said, fault);

    memset(reply, 0, size);
    if (ok)
        memcpy(reply, said.output.text, MIN(strcspn(said.output.text, "\r\n"), size - 1));
    else if (fi_reply_not_run(&said))
        fi_failf(fault, FI_CONVERSATION_FAILED, "cannot run %s; check SSH_ASKPASS",
                 fi_shown(askpass->program).text);
    else if (said.ending.kind != FI_NOT_KNOWN)
        fi_failf(fault, FI_REFUSED, "the request was refused");
    else if (fault->reason != FI_CANCELLED)
        fi_fail_at(fault, "%s", fi_shown(askpass->program).text);
    fi_reply_free(&said);
    return ok;
}
