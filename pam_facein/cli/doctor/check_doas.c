/* Rules that let doas run without asking. */
#include <unistd.h>

#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/machine/doas.h"

static void check_user(struct findings *findings, const struct account *account, bool uses_facein)
{
    const struct sudoers_verdict waives = doas_waives(account);
    const struct sudoers_verdict caches = doas_caches(account);

    if (waives.answer == ANSWER_UNKNOWN)
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "unchecked", "doas.conf"},
                                    "doas's rules could not be checked: %s", waives.doubt.message),
                       DOAS_DOUBT_REMEDY);
    if (waives.answer == ANSWER_YES)
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "doas-nopass", account->name},
                                    "doas runs commands for %s with no key or password: %s",
                                    fi_shown(account->name).text, waives.statement.text),
                       "take nopass out of %s", waives.place.text);
    if (caches.answer == ANSWER_YES && uses_facein)
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "doas-persist", account->name},
                                    "after one touch by %s, doas needs no key for a while: %s",
                                    fi_shown(account->name).text, caches.statement.text),
                       "take persist out of %s", caches.place.text);
}

void check_doas(struct findings *findings, const struct machine *machine)
{
    const bool uses_facein = machine->states[fi_service_named("doas") - fi_known_services].enabled;

    for (size_t i = 0; geteuid() == 0 && i < machine->people.count; i++) {
        if (machine->people.items[i].account.uid != 0)
            check_user(findings, &machine->people.items[i].account, uses_facein);
    }
}
