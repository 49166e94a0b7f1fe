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
#include "pam_facein/cli/keys/pin_memory.h"
#include "pam_facein/cli/machine/doas.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

struct player {
    const char *user;
    bool press_enter;
};

static bool reply_to(const struct pam_message *message, struct player *player, char **reply)
{
    char text[PAM_MAX_RESP_SIZE] = "";
    struct fi_fault fault;
    bool ok = true;

    if (message->msg_style == PAM_TEXT_INFO || message->msg_style == PAM_ERROR_MSG) {
        fprintf(stderr, "%s\n", message->msg);
        return true;
    }
    if (player->press_enter)
        player->press_enter = false;
    else if (message->msg_style == PAM_PROMPT_ECHO_OFF)
        ok = pin_memory_ask(player->user, message->msg, text, sizeof text, &fault);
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
                    void *player)
{
    *replies = count == 1 ? calloc(1, sizeof **replies) : NULL;
    if (*replies != NULL && reply_to(messages[0], player, &(*replies)->resp))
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
    struct player player = {account->name, press_enter};
    const struct pam_conv conversation = {converse, &player};
    /* A locker runs as the user; with no password left, their access to the key must be seen. */
    const bool as_user =
        (plan->service->kind == FI_SERVICE_LOCKER || plan->may_lock) && plan->mode.only;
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

static int try_line(const struct rehearsal *rehearsal, const struct account *account)
{
    int status = 0;

    printf("Testing %s with the key of %s.\n", rehearsal->plan->service->name,
           fi_shown(account->name).text);
    fflush(stdout);
    const struct fi_settings *const settings = rehearsal->settings;
    const bool press_enter =
        settings->start_on_empty || (settings->start_by_asking && !settings->verification_required);
    pin_memory_check();
    const pid_t pid = fork();
    if (pid == 0)
        _exit(attempt(rehearsal->plan, account, press_enter));
    while (pid > 0 && waitpid(pid, &status, 0) < 0) {
        if (errno != EINTR)
            return PAM_SYSTEM_ERR;
    }
    return pid > 0 && WIFEXITED(status) ? WEXITSTATUS(status) : PAM_SYSTEM_ERR;
}

struct test {
    const struct rehearsal *rehearsal;
    bool strict;     /* --only, and no --force */
    bool tried_root; /* the program asked for root's key in the administrator's place */
};

/* A key made without verify-required never asks for its PIN, and its public line does not say. */
static bool rests_on_sk_pin(const struct rehearsal *rehearsal, const struct account *account)
{
    struct fi_settings without_sk = *rehearsal->settings;

    without_sk.admits_sk = false;
    return rehearsal->settings->admits_sk && without_sk.verification_required &&
           person_keys_for(account->name, rehearsal->plan->service, &without_sk) == 0;
}

/* A forwarded agent signs with the same flags as ssh does at a login. */
static int try_sk_key(const struct rehearsal *rehearsal, const struct account *account)
{
    struct stack_plan plan = *rehearsal->plan;
    struct rehearsal by_agent = *rehearsal;

    by_agent.plan = &plan;
    if (!fi_append(plan.arguments, sizeof plan.arguments, " routes=ssh-agent"))
        return PAM_SYSTEM_ERR;
    return try_line(&by_agent, account);
}

/* Returns PAM's code, or PAM_ABORT if the rehearsal forbids the change. */
static int try_person(struct test *test, const struct person *person)
{
    const struct rehearsal *const rehearsal = test->rehearsal;
    const struct fi_service *const service = rehearsal->plan->service;

    if (service->kind == FI_SERVICE_SSHD)
        return test->strict && rests_on_sk_pin(rehearsal, &person->account)
                   ? try_sk_key(rehearsal, &person->account)
                   : PAM_SUCCESS;
    const struct rehearsal_result result = rehearse(rehearsal, &person->account);
    if (result.end == REHEARSAL_REFUSED)
        return PAM_ABORT;
    if (result.end == REHEARSAL_KEY_UNTRIED)
        return rehearsal->key_tested ? PAM_SUCCESS : try_line(rehearsal, &person->account);
    test->tried_root = result.key_was_roots;
    if (result.outcome == FI_OUTCOME_VERIFIED)
        return PAM_SUCCESS;
    return result.outcome == FI_OUTCOME_UNAVAILABLE ? PAM_AUTHINFO_UNAVAIL : PAM_AUTH_ERR;
}

static bool explain(const struct stack_plan *plan, int code, struct fi_fault *fault)
{
    const char *remedy = "see the message above, and the system log";

    if (code == PAM_SUCCESS)
        return true;
    if (code == PAM_ABORT)
        return fi_failf(fault, FI_REFUSED,
                        "the rehearsal of %s failed, so nothing was changed; mend the above, or "
                        "run enable with --force",
                        plan->service->name);
    if (code == PAM_USER_UNKNOWN)
        return fi_failf(fault, FI_UNENROLLED,
                        "no administrator has an enrolled key that can serve %s, so nothing was "
                        "changed; first %s",
                        plan->service->name, enrol_advice("USER").text);
    if (plan->mode.allow_sk)
        remedy = "an sk key must be seen to ask for its PIN: run this from 'ssh -A', with a key "
                 "from 'ssh-keygen -O verify-required' in the agent; or add --touch or --force";
    else if (code == PAM_AUTHINFO_UNAVAIL)
        remedy = plan->mode.empty_enter && !plan->mode.touch
                     ? "plug in a key with a fingerprint reader, or add --touch"
                     : "plug in the enrolled key and touch it (over SSH, only sudo and su can be "
                       "tested, in a session from 'facein ssh', or 'ssh -A' on the route "
                       "ssh-agent; --unattended needs no test)";
    return fi_failf(fault, FI_NO_KEY, "the test of %s failed, so nothing was changed; %s",
                    plan->service->name, remedy);
}

static bool is_worth_another(int code)
{
    return code == PAM_USER_UNKNOWN || code == PAM_AUTHINFO_UNAVAIL;
}

static bool has_key_to_test(const struct person *person)
{
    return person->administrator && person->keys > 0;
}

/* Tries the administrators but root who may run every command, or else the others. */
static int try_each(struct test *test, const struct people *people, bool unrestricted, int code)
{
    for (size_t i = 0; i < people->count && is_worth_another(code); i++) {
        const struct person *const person = &people->items[i];

        if (has_key_to_test(person) && person->account.uid != 0 &&
            person_is_unrestricted(person, test->rehearsal->plan->service) == unrestricted)
            code = try_person(test, person);
    }
    return code;
}

/* sudo and doas ask nothing of root, so root's key says little of whether they will admit. */
static int try_anyone(struct test *test, const struct person *invoker, const struct people *people)
{
    const struct fi_service *const service = test->rehearsal->plan->service;
    const bool elevates = service->kind == FI_SERVICE_SUDO || service_is_doas(service);
    const bool has_key = invoker != NULL && has_key_to_test(invoker);
    const bool is_root = has_key && invoker->account.uid == 0;
    int code = PAM_USER_UNKNOWN;

    if (has_key && !is_root && (!test->strict || person_is_unrestricted(invoker, service)))
        return try_person(test, invoker);
    if (is_root && !(elevates && test->strict))
        code = try_person(test, invoker);
    code = try_each(test, people, true, code);
    if (is_root && code == PAM_USER_UNKNOWN)
        code = try_person(test, invoker);
    return test->strict ? code : try_each(test, people, false, code);
}

static bool test_administrator(struct test *test, const char *user, const struct people *people,
                               struct fi_fault *fault)
{
    const struct stack_plan *const plan = test->rehearsal->plan;
    const struct fi_settings *const settings = test->rehearsal->settings;
    struct person first;
    const bool found = person_load(&first, user, settings, fault);

    if (found)
        first.keys = person_keys_for(first.account.name, plan->service, settings);
    if (user == NULL)
        return explain(plan, try_anyone(test, found ? &first : NULL, people), fault);
    if (!found)
        return false;
    if (!has_key_to_test(&first))
        return fi_failf(fault, FI_UNENROLLED,
                        "%s is not an administrator with an enrolled key; name one who is",
                        fi_shown(user).text);
    if (test->strict && !person_is_unrestricted(&first, plan->service))
        return fi_failf(fault, FI_UNENROLLED,
                        "%s may not run every command, so their key proves no way back in; name "
                        "an administrator who may",
                        fi_shown(user).text);
    return explain(plan, try_person(test, &first), fault);
}

/* rootpw and the like may hold for other users or commands than those rehearsed. */
static bool test_root_for_sudo(const struct rehearsal *rehearsal, const struct people *people,
                               struct fi_fault *fault)
{
    for (size_t i = 0; i < people->count; i++) {
        const struct person *const person = &people->items[i];

        if (person->account.uid == 0 && person->uses_sudo == ANSWER_YES && person->keys > 0)
            return explain(rehearsal->plan, try_line(rehearsal, &person->account), fault);
    }
    return true;
}

bool live_test(const struct rehearsal *rehearsal, const char *user, const struct people *people,
               struct fi_fault *fault)
{
    const struct stack_plan *const plan = rehearsal->plan;
    struct test test = {.rehearsal = rehearsal, .strict = plan->mode.only && !rehearsal->force};

    return test_administrator(&test, user, people, fault) &&
           (plan->service->kind != FI_SERVICE_SUDO || !plan->mode.only || test.tried_root ||
            rehearsal->key_tested || test_root_for_sudo(rehearsal, people, fault));
}
