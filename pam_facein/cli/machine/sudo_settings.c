#include "pam_facein/cli/machine/sudo_settings.h"

#include <string.h>

#include "common/settings/service.h"

static bool is_foreign_stack(const struct sudoers_value *value)
{
    return value->set && fi_service_named(value->text)->kind != FI_SERVICE_SUDO;
}

static bool is_zero(const struct sudoers_value *value)
{
    return value->set && value->text[strspn(value->text, "+0")] == '\0';
}

struct sudoers_verdict sudo_value_of(const struct account *account, const char *setting)
{
    return sudo_ask(account, &(struct sudoers_question){setting, sudo_is_on});
}

static bool is_off(const struct sudoers_value *value)
{
    return !sudo_is_on(value);
}

struct sudoers_verdict sudo_lacks_secure_path(const struct account *account)
{
    return sudo_ask(account, &(struct sudoers_question){"secure_path", is_off});
}

static struct sudoers_verdict has_service(const struct account *account)
{
    return sudo_ask(account, &(struct sudoers_question){"pam_service", is_foreign_stack});
}

static struct sudoers_verdict has_login_service(const struct account *account)
{
    return sudo_ask(account, &(struct sudoers_question){"pam_login_service", is_foreign_stack});
}

static struct sudoers_verdict has_askpass_service(const struct account *account)
{
    return sudo_ask(account, &(struct sudoers_question){"pam_askpass_service", is_foreign_stack});
}

static struct sudoers_verdict has_no_tries(const struct account *account)
{
    return sudo_ask(account, &(struct sudoers_question){"passwd_tries", is_zero});
}

static struct sudoers_verdict names_host(const struct account *account)
{
    return sudo_value_of(account, "pam_rhost");
}

static struct sudoers_verdict overrides_prompt(const struct account *account)
{
    return sudo_value_of(account, "passprompt_override");
}

static struct sudoers_verdict may_echo(const struct account *account)
{
    return sudo_value_of(account, "visiblepw");
}

const struct sudo_setting sudo_settings[] = {
    {"pam_service", has_service, "sudo runs another PAM stack than its own", true},
    {"pam_login_service", has_login_service, "sudo -i runs another PAM stack than sudo's", true},
    {"pam_askpass_service", has_askpass_service, "sudo -A runs another PAM stack than sudo's",
     true},
    {"passwd_tries", has_no_tries, "sudo gives up before it asks for a key", true},
    {"pam_rhost", names_host, "sudo passes for a remote login, for which no key is asked", true},
    {"passprompt_override", overrides_prompt, "sudo asks for the PIN as if for a password", false},
    {"visiblepw", may_echo, "sudo may show the PIN as it is typed", false},
    {0},
};
