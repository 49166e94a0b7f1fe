#include "pam_facein/cli/enable/live_test.h"

#include <errno.h>
#include <grp.h>
#include <security/pam_appl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

static bool reply_to(const struct pam_message *message, bool *press_enter, char **reply)
{
    char text[PAM_MAX_RESP_SIZE] = "";
    struct fi_fault fault;
    bool ok = true;

    if (message->msg_style == PAM_TEXT_INFO || message->msg_style == PAM_ERROR_MSG) {
        fprintf(stderr, "%s\n", message->msg);
        return true;
    }
    if (*press_enter)
        *press_enter = false;
    else if (message->msg_style == PAM_PROMPT_ECHO_OFF)
        ok = ask_secret(message->msg, text, sizeof text, &fault);
    else
        ok = terminal_read(message->msg, true, text, sizeof text, &fault);
    if (!ok)
        cli_warn("%s", fault.message);
    *reply = ok ? strdup(text) : NULL;
    sodium_memzero(text, sizeof text);
    return *reply != NULL;
}

/* The module sends one message at a time. */
static int converse(int count, const struct pam_message **messages, struct pam_response **replies,
                    void *press_enter)
{
    *replies = count == 1 ? calloc(1, sizeof **replies) : NULL;
    if (*replies != NULL && reply_to(messages[0], press_enter, &(*replies)->resp))
        return PAM_SUCCESS;
    free(*replies);
    *replies = NULL;
    return PAM_CONV_ERR;
}

static bool write_line(const char *path, const char *module, const char *arguments)
{
    FILE *const file = fopen(path, "wxe");

    if (file == NULL)
        return false;
    const bool written = fprintf(file, "auth required %s %s\n", module, arguments) > 0;
    return fclose(file) == 0 && written;
}

/* Our line stands alone, so that neither pam_rootok nor a password can pass for the key. */
static int start(pam_handle_t **pamh, const struct stack_plan *plan, const char *user,
                 const struct pam_conv *conversation)
{
    const char *const name = plan->service->stacks[0];
    char directory[] = "/run/facein-test-XXXXXX";
    int code = PAM_SYSTEM_ERR;

    if (mkdtemp(directory) == NULL)
        return code;
    const struct fi_path own = fi_path_in(directory, name);
    const struct fi_path other = fi_path_in(directory, "other");
    if (write_line(own.text, "pam_facein.so", plan->arguments) &&
        write_line(other.text, "pam_deny.so", ""))
        code = pam_start_confdir(name, user, conversation, directory, pamh);
    unlink(own.text);
    unlink(other.text);
    rmdir(directory);
    return code;
}

static int attempt(const struct stack_plan *plan, const struct account *account, bool press_enter)
{
    const struct pam_conv conversation = {converse, &press_enter};
    /* A locker runs as the user; with no password left, their access to the key must be seen. */
    const bool as_user = plan->service->kind == SERVICE_LOCKER && plan->mode.only;
    pam_handle_t *pamh = NULL;
    int code = start(&pamh, plan, account->name, &conversation);

    if (code != PAM_SUCCESS)
        return code;
    account_adopt_agent();
    if (as_user && ((plan->service->drops_groups ? setgroups(0, NULL)
                                                 : initgroups(account->name, account->gid)) != 0 ||
                    setgid(account->gid) != 0 || setuid(account->uid) != 0))
        code = PAM_SYSTEM_ERR;
    else
        code = pam_authenticate(pamh, 0);
    pam_end(pamh, code);
    return code;
}

/* Returns PAM's code. */
static int try_person(const struct stack_plan *plan, const struct person *person,
                      const struct fi_settings *settings)
{
    int status = 0;

    if (plan->service->kind == SERVICE_SSHD)
        return PAM_SUCCESS;
    printf("Testing %s with the key of %s.\n", plan->service->name,
           fi_shown(person->account.name).text);
    fflush(stdout);
    const pid_t pid = fork();
    if (pid == 0)
        _exit(attempt(plan, &person->account,
                      settings->start_on_empty ||
                          (settings->start_by_asking && !settings->verification_required)));
    while (pid > 0 && waitpid(pid, &status, 0) < 0) {
        if (errno != EINTR)
            return PAM_SYSTEM_ERR;
    }
    return pid > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : PAM_SYSTEM_ERR;
}

static bool explain(const struct stack_plan *plan, int code, struct fi_fault *fault)
{
    const char *remedy = "see the message above, and the system log";

    if (code == PAM_SUCCESS)
        return true;
    if (code == PAM_USER_UNKNOWN)
        return fi_failf(fault, FI_UNENROLLED,
                        "no administrator has an enrolled key that can serve %s, so nothing was "
                        "changed; run 'sudo facein enroll' first",
                        plan->service->name);
    if (code == PAM_AUTHINFO_UNAVAIL)
        remedy = plan->mode.empty_enter && !plan->mode.touch
                     ? "plug in a key with a fingerprint reader, or add --touch"
                     : "plug in the enrolled key and touch it (over SSH, only sudo and su can be "
                       "tested, in a session from 'facein ssh'; --unattended needs no test)";
    return fi_failf(fault, FI_NO_KEY, "the test of %s failed, so nothing was changed; %s",
                    plan->service->name, remedy);
}

static bool test_administrator(const struct stack_plan *plan, const char *user,
                               const struct fi_settings *settings, const struct people *people,
                               struct fi_fault *fault)
{
    struct person first;
    const bool found = person_load(&first, user, settings, fault);
    int code = PAM_USER_UNKNOWN;

    if (user != NULL && !found)
        return false;
    if (found)
        first.keys = person_keys_for(first.account.name, plan->service, settings);
    if (user != NULL && (!first.administrator || first.keys == 0))
        return fi_failf(fault, FI_UNENROLLED,
                        "%s is not an administrator with an enrolled key; name one who is",
                        fi_shown(user).text);
    if (found && first.administrator && first.keys > 0) {
        code = try_person(plan, &first, settings);
        if (user != NULL || first.account.uid != 0)
            return explain(plan, code, fault);
    }
    for (size_t i = 0;
         i < people->count && (code == PAM_USER_UNKNOWN || code == PAM_AUTHINFO_UNAVAIL); i++) {
        const struct person *const person = &people->items[i];

        if (person->administrator && person->keys > 0 && person->account.uid != 0)
            code = try_person(plan, person, settings);
    }
    return explain(plan, code, fault);
}

/* Under rootpw and the like, an administrator's own key says nothing of whether sudo will admit. */
static bool test_root_for_sudo(const struct stack_plan *plan, const struct fi_settings *settings,
                               const struct people *people, struct fi_fault *fault)
{
    for (size_t i = 0; i < people->count; i++) {
        const struct person *const person = &people->items[i];

        if (person->account.uid == 0 && person->uses_sudo == ANSWER_YES && person->keys > 0)
            return explain(plan, try_person(plan, person, settings), fault);
    }
    return true;
}

bool live_test(const struct stack_plan *plan, const char *user, const struct fi_settings *settings,
               const struct people *people, struct fi_fault *fault)
{
    return test_administrator(plan, user, settings, people, fault) &&
           (plan->service->kind != SERVICE_SUDO || !plan->mode.only ||
            test_root_for_sudo(plan, settings, people, fault));
}
