#include "pam_facein/cli/enable/sk_login.h"

#include <stdio.h>

#include "common/base/escape.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/sshd_sk.h"
#include "pam_facein/cli/ui/command.h"

bool sk_login_suits(const struct sshd_settings *sshd, struct fi_fault *fault)
{
    if (sshd_keeps_methods(sshd))
        return fi_failf(fault, FI_BAD_INPUT,
                        "sshd's 'AuthenticationMethods %s' needs a factor beside FaceIn, and "
                        "--allow-sk would admit without it; remove that setting, or leave "
                        "--allow-sk out",
                        fi_shown(sshd->methods).text);
    return sshd_sk_program_check(fault);
}

void sk_login_describe(const struct fi_settings *settings)
{
    puts("  Stock ssh logs in with an OpenSSH sk key from the registry, and with no other key\n"
         "  file. That login runs the PAM stack's account rules, but not its auth rules.");
    if (settings->verification_required)
        puts("  Such a key must have been made with 'ssh-keygen -O verify-required'. Its public\n"
             "  line does not show that, so have each owner log in before they close a session.");
}

struct holders {
    struct fi_settings settings;
    char names[512];
    size_t stranded;
};

/* Ending these logins must not depend on the configuration or on the registry command. */
static bool visit_enrolled(struct holders *holders,
                           bool (*visit)(void *context, const char *user, struct fi_fault *fault))
{
    struct fi_fault ignored;

    if (!account_settings(&holders->settings, "sshd", &ignored))
        fi_settings_default(&holders->settings);
    holders->settings.registry_command[0] = '\0';
    return account_each_enrolled(&holders->settings, visit, holders, &ignored);
}

static bool note_holder(void *context, const char *user, struct fi_fault *fault)
{
    struct holders *const holders = context;

    (void)fault;
    return person_sk_keys(user, &holders->settings) == 0 ||
           fi_append(holders->names, sizeof holders->names, "%s%s",
                     holders->names[0] != '\0' ? ", " : ", such as those of ", fi_shown(user).text);
}

void sk_login_report_end(void)
{
    struct holders holders = {.names = ""};
    const bool all = visit_enrolled(&holders, note_holder);

    cli_warn("warning: sshd will no longer take the registry's OpenSSH sk keys%s%s; where key "
             "files admit, 'facein export USER --format authorized_keys' prints the lines for one",
             holders.names, all || holders.names[0] == '\0' ? "" : "...");
}

static bool note_stranded(void *context, const char *user, struct fi_fault *fault)
{
    struct holders *const holders = context;
    struct person person;

    if (person_sk_keys(user, &holders->settings) == 0 ||
        !person_load(&person, user, &holders->settings, fault))
        return true;
    /* By default sshd takes no password from root. */
    const bool by_password = (person.has_password || person.password_unknown) &&
                             person.account.uid != 0 && !sshd_had_passwords_off();
    if (person.administrator && !person.has_ssh_keys && !by_password) {
        cli_warn("%s would lose SSH, having no key file or password that sshd is known to take; "
                 "first put the lines of 'facein export %s --format authorized_keys' in their "
                 "~/.ssh/authorized_keys",
                 fi_shown(user).text, fi_shown(user).text);
        holders->stranded++;
    }
    return true;
}

size_t sk_login_report_stranded(void)
{
    struct holders holders = {0};

    visit_enrolled(&holders, note_stranded);
    return holders.stranded;
}
