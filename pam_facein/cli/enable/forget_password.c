#include <shadow.h>
#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/enable/enable.h"
#include "pam_facein/cli/enable/forgotten.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/stack/buffer.h"
#include "pam_facein/cli/stack/edits.h"
#include "pam_facein/cli/ui/terminal.h"

#define NO_HASH "*" /* an empty field would admit under nullok */
#define NEVER_EXPIRES 99999
#define SHADOW_FILE_MAX ((size_t)64 * 1024 * 1024)
#define LIST_SIZE 2048

struct options {
    bool force;
    bool yes;
    bool dry_run;
};

/* Finds the user's line in a file like /etc/shadow, and tells whether its hash is more than a lock.
 */
static enum answer find_entry(const char *path, const char *user, bool *has_hash,
                              struct fi_fault *fault)
{
    struct fi_file file = {0};
    const bool read = fi_trusted_read(&file, path, SHADOW_FILE_MAX, fault);
    struct fi_span rest = fi_file_span(&file);
    struct fi_span line;
    struct fi_span field;
    bool found = false;

    while (read && !found && span_take_line(&rest, &line))
        found = fi_span_split(&line, ':', &field) && span_equal(field, fi_span_of(user));
    *has_hash = found && fi_span_split(&line, ':', &field) && field.length > 2;
    fi_file_free(&file);
    if (!read)
        return ANSWER_UNKNOWN;
    return found ? ANSWER_YES : ANSWER_NO;
}

static enum answer holds_hash(const char *path, const char *user, struct fi_fault *fault)
{
    bool has_hash;

    if (find_entry(path, user, &has_hash, fault) == ANSWER_UNKNOWN)
        return ANSWER_UNKNOWN;
    return has_hash ? ANSWER_YES : ANSWER_NO;
}

static bool check_account(const struct person *person, struct fi_fault *fault)
{
    const struct fi_shown name = fi_shown(person->account.name);
    bool has_hash;
    const enum answer listed = find_entry("/etc/shadow", person->account.name, &has_hash, fault);

    if (listed == ANSWER_UNKNOWN)
        return false;
    if (listed == ANSWER_NO)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is not in /etc/shadow; remove the password where it is kept",
                        name.text);
    return person->keys > 0 || fi_failf(fault, FI_UNENROLLED, "%s has no enrolled key; first %s",
                                        name.text, enrol_advice(person->account.name).text);
}

static bool starts_a_session(const struct fi_service *service)
{
    return service->kind == FI_SERVICE_SSHD || service->kind == FI_SERVICE_GREETER ||
           strcmp(service->name, "login") == 0;
}

static bool check_services(const struct person *person, bool force, bool *can_log_in,
                           struct fi_fault *fault)
{
    char falling_back[LIST_SIZE] = "";
    bool any = false;
    bool loses_sudo = false;

    for (size_t at = 0; service_at(at) != NULL; at++) {
        const struct fi_service *const service = service_at(at);
        struct service_state state;

        if (!person_uses(person, service))
            continue;
        if (!service_state_read(&state, service, fault) && !force)
            return false;
        if (state.enabled && state.unconfirmed && !force)
            return fi_failf(fault, FI_REFUSED,
                            "cannot tell what %s admits; 'facein doctor' says why: mend that, or "
                            "add --force",
                            service->name);
        const bool takes_key =
            state.enabled && person_keys_for(person->account.name, service, &state.settings) > 0;
        if (service->kind == FI_SERVICE_SUDO)
            loses_sudo = state.installed && !takes_key;
        any = any || takes_key;
        *can_log_in = *can_log_in || (takes_key && starts_a_session(service));
        if (state.enabled && state.takes_password)
            fi_append(falling_back, sizeof falling_back, " %s", service->name);
    }
    if (!any)
        return fi_failf(fault, FI_REFUSED,
                        "no service takes the key of %s yet; run 'facein enable' first",
                        fi_shown(person->account.name).text);
    if (loses_sudo && !force)
        return fi_failf(fault, FI_REFUSED,
                        "%s would lose sudo, and with it the means to undo this; run 'facein "
                        "enable sudo --only' first, or add --force",
                        fi_shown(person->account.name).text);
    return falling_back[0] == '\0' || force ||
           fi_failf(fault, FI_REFUSED,
                    "the password is still the fallback for:%s; run 'facein enable --only%s' "
                    "first, or add --force",
                    falling_back, falling_back);
}

static bool note_password_stack(void *context, const char *name, struct fi_fault *fault)
{
    struct fi_span rest = fi_span_of(name);
    struct stack stack = {0};
    /* Services include these files, which are not services themselves. */
    const bool fragment = fi_span_skip_caseless(&rest, "common-") ||
                          fi_span_skip_caseless(&rest, "facein-") || strstr(name, "-auth") != NULL;
    const bool loaded = fragment || stack_load(&stack, name, fault);
    const struct stack_rule *const rule = stack_find(&stack, RULE_PASSWORD);

    /* A file that falls back on "other" is that of a program which never authenticates. */
    if (!loaded || (rule != NULL && stack_find(&stack, RULE_FACEIN) == NULL &&
                    !stack_reads(&stack, STACK_DIRECTORY "/other")))
        printf("  %s%s\n", fi_shown(name).text, loaded ? "" : " (perhaps: cannot be analysed)");
    stack_free(&stack);
    (void)context;
    return true;
}

static bool list_losses(const char *user, bool can_log_in, struct fi_fault *fault)
{
    printf("Without a password, %s can no longer authenticate to:\n", fi_shown(user).text);
    if (!stack_each_name(note_password_stack, NULL, fault))
        return false;
    puts("  any program with no PAM file of its own, unless enabled (vlock, xsecurelock)\n"
         "  passwd: only root can set a new password");
    if (strcmp(user, "root") == 0)
        puts("  the rescue and emergency shells (sulogin)");
    puts("A keyring or an encrypted home that the login password unlocks will stay locked.");
    if (!can_log_in)
        puts("WARNING: no service that starts a session takes this user's key, so after logging\n"
             "out they cannot get back in, unless by an SSH key file. First enable login or sshd.");
    return true;
}

static bool is_agreed(const struct options *options, struct fi_fault *fault)
{
    if (options->yes || terminal_confirm("Remove the password?", false))
        return true;
    return fi_failf(fault, FI_CANCELLED, "nothing was changed%s",
                    terminal_present() ? "" : "; with no terminal to ask on, add --yes");
}

/* An expired password could be neither used nor changed, and would refuse the key too. */
static bool stop_ageing(const char *user, struct fi_fault *fault)
{
    const struct spwd *const entry = getspnam(user);

    if (entry == NULL || entry->sp_max < 0 || entry->sp_max >= NEVER_EXPIRES)
        return true;
    puts("Turning password expiry off for this account, as there is none to renew.");
    return program_run((const char *const[]){"chage", "-M", "-1", "--", user, NULL}, NULL, fault);
}

/* usermod keeps the old file as /etc/shadow-, so the second run is what clears that. */
static bool remove_hash(const char *user, struct fi_fault *fault)
{
    const char *const command[] = {"usermod", "-p", NO_HASH, "--", user, NULL};

    return program_run(command, NULL, fault) &&
           (holds_hash("/etc/shadow-", user, fault) == ANSWER_NO ||
            program_run(command, NULL, fault)) &&
           (holds_hash("/etc/shadow", user, fault) == ANSWER_NO ||
            fi_failf(fault, FI_SYSTEM_ERROR,
                     "usermod may have left the hash in /etc/shadow; look there"));
}

static void warn_of_copies(const char *user)
{
    static const char *const copies[] = {"/etc/shadow-", "/var/backups/shadow.bak",
                                         "/etc/security/opasswd"};

    for (size_t i = 0; i < FI_COUNT(copies); i++) {
        struct fi_fault fault;
        const enum answer held = holds_hash(copies[i], user, &fault);

        if (held == ANSWER_UNKNOWN)
            cli_warn("warning: cannot tell whether an old hash is left: %s", fault.message);
        else if (held == ANSWER_YES)
            cli_warn("warning: %s still holds an old hash; remove the line for %s from it",
                     copies[i], fi_shown(user).text);
    }
}

/* The user is recorded first, so that no crash lets 'disable' strand them. */
static bool forget(const struct person *person, bool force, struct fi_fault *fault)
{
    const char *const user = person->account.name;
    struct fi_locked_directory lock;
    bool can_log_in = false;

    const bool ok = edits_lock(&lock, fault) && check_services(person, force, &can_log_in, fault) &&
                    forgotten_add(&lock.directory, user, fault) && stop_ageing(user, fault) &&
                    remove_hash(user, fault);
    fi_directory_unlock(&lock);
    if (!ok)
        return false;
    cli_audit("forget-password", (const char *const[]){"user", user, NULL});
    printf("%s has no password now. To set one again: sudo passwd %s\n", fi_shown(user).text,
           fi_shown(user).text);
    warn_of_copies(user);
    return true;
}

static bool run(const char *user, const struct options *chosen, struct fi_fault *fault)
{
    struct fi_settings settings;
    struct person person;
    bool can_log_in = false;

    return account_require_root("forget-password", fault) &&
           account_settings(&settings, "", fault) && person_load(&person, user, &settings, fault) &&
           check_account(&person, fault) &&
           check_services(&person, chosen->force, &can_log_in, fault) &&
           list_losses(person.account.name, can_log_in, fault) &&
           (chosen->dry_run || (is_agreed(chosen, fault) && forget(&person, chosen->force, fault)));
}

bool password_forget(const char *user, struct fi_fault *fault)
{
    return run(user, &(struct options){0}, fault);
}

int run_forget_password(const struct cli_call *call)
{
    struct options chosen = {0};
    const char *user = NULL;
    const struct cli_argument arguments[] = {
        {"USER", "whose password to remove", .value = &user},
        {"--force", "go on even if a service still needs the password", .flag = &chosen.force},
        {"--yes", "do not ask", .flag = &chosen.yes},
        {"--dry-run", "show what would be lost, and remove nothing", .flag = &chosen.dry_run},
        {0},
    };
    struct fi_fault fault;

    cli_parse(call, arguments);
    return cli_status(run(user, &chosen, &fault), &fault);
}
