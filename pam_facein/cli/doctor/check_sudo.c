/* Rules that let sudo run without asking, or make it ask for a key that nobody has. */
#include <unistd.h>

#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/sudo_settings.h"

/* Whatever cannot be told is a finding of its own. */
static bool is_so(struct findings *findings, const struct sudoers_verdict *verdict)
{
    if (verdict->answer == ANSWER_UNKNOWN)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unchecked", "sudoers"},
                                    "sudo's rules could not be checked: %s",
                                    verdict->doubt.message),
                       SUDO_DOUBT_REMEDY);
    return verdict->answer == ANSWER_YES;
}

static void check_waiver(struct findings *findings, const struct account *account)
{
    const struct sudoers_verdict verdict = sudo_waives(account);

    if (is_so(findings, &verdict))
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "sudo-nopasswd", account->name},
                                    "sudo runs commands for %s with no key or password: %s",
                                    fi_shown(account->name).text, verdict.statement.text),
                       "take that out of %s, with visudo", verdict.place.text);
}

static void check_cache(struct findings *findings, const struct account *account)
{
    const struct sudoers_verdict verdict = sudo_caches(account);

    if (!is_so(findings, &verdict))
        return;
    struct finding *const finding = findings_add(
        findings, (struct topic){SEVERITY_RISK, "sudo-cache", account->name},
        "after one touch by %s, any process on that terminal can use sudo for a while with no key",
        fi_shown(account->name).text);
    if (verdict.value.set)
        finding_remedy(finding, "make timestamp_timeout 0 in %s, with visudo", verdict.place.text);
    else
        finding_remedy(finding,
                       "put '" SUDOERS_NO_CACHE "' in a file that sudoers includes: 'sudo "
                       "visudo -f " SUDOERS_DROP_IN_DIRECTORY "/" SUDOERS_DROP_IN_NAME "'");
}

static void check_root(struct findings *findings, const struct person *root)
{
    const struct sudoers_verdict verdict = people_ask_sudo(sudo_asks_for_another);

    if (is_so(findings, &verdict) && root->keys == 0)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "sudo-rootpw", NULL},
                                    "sudo asks for the key of root, who has none: %s",
                                    verdict.statement.text),
                       "take that out of %s, with visudo, or %s", verdict.place.text,
                       enrol_advice("root").text);
}

static void check_user(struct findings *findings, const struct account *account, bool uses_facein)
{
    const struct sudoers_verdict admitted = sudo_admits(account);

    if (!is_so(findings, &admitted))
        return;
    check_waiver(findings, account);
    if (uses_facein)
        check_cache(findings, account);
}

static void check_setting(struct findings *findings, const struct sudo_setting *setting)
{
    if (!sudo_may_mention(setting->name))
        return;
    const struct sudoers_verdict verdict = people_ask_sudo(setting->is_set);
    const enum severity severity = setting->defeats_key ? SEVERITY_RISK : SEVERITY_NOTE;

    if (is_so(findings, &verdict))
        finding_remedy(findings_add(findings,
                                    (struct topic){severity, "sudo-setting", setting->name},
                                    "%s: %s", setting->effect, verdict.statement.text),
                       "take that out of %s, with visudo", verdict.place.text);
}

void check_sudo(struct findings *findings, const struct machine *machine)
{
    const bool uses_facein = machine_enabled(machine, FI_SERVICE_SUDO) != NULL;

    for (size_t i = 0; geteuid() == 0 && i < machine->people.count; i++) {
        const struct person *const person = &machine->people.items[i];

        if (person->account.uid != 0)
            check_user(findings, &person->account, uses_facein);
        else if (uses_facein)
            check_root(findings, person);
    }
    for (size_t i = 0; geteuid() == 0 && uses_facein && sudo_settings[i].name != NULL; i++)
        check_setting(findings, &sudo_settings[i]);
}
