/* Routes that lead to no key, or to none that an administrator has, or that give up a promise. */
#include "common/base/escape.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/machine/routes.h"

static void check_forfeits(struct findings *findings, const struct fi_service *service,
                           const struct fi_settings *settings)
{
    const struct fi_routes routes = routes_in_use(service, settings);

    for (const enum fi_route *route = routes.order; *route != FI_ROUTE_NONE; route++) {
        const char *const forfeits = route_traits(*route)->forfeits;
        char subject[FINDING_ID_SIZE] = "";

        if (forfeits == NULL)
            continue;
        fi_append(subject, sizeof subject, "%s:%s", service->name, fi_route_name(*route));
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_NOTE, "route", subject},
                                    "%s has the route %s, which %s", service->name,
                                    fi_route_name(*route), forfeits),
                       "once nobody needs it, enable %s again with '--routes default', or with a "
                       "list that leaves it out",
                       service->name);
    }
}

/* One with no key at all has a finding of their own. */
static void check_reach(struct findings *findings, const struct fi_service *service,
                        const struct fi_settings *settings, const struct person *person)
{
    const char *const name = person->account.name;
    char subject[FINDING_ID_SIZE] = "";

    if (!person->administrator || person->keys == 0 || person->account.uid == 0 ||
        !person_uses(person, service) || person_keys_for(name, service, settings) > 0)
        return;
    fi_append(subject, sizeof subject, "%s:%s", service->name, name);
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "route-key", subject},
                                "%s takes only a key, and none of %s's suits its routes (%s)",
                                service->name, fi_shown(name).text,
                                routes_text(routes_in_use(service, settings)).text),
                   "add a key that does, or enable %s with other --routes%s", service->name,
                   service->kind == FI_SERVICE_SSHD ? " or --allow-sk" : "");
}

void check_routes(struct findings *findings, const struct machine *machine)
{
    for (size_t i = 0; service_at(i) != NULL; i++) {
        const struct fi_service *const service = service_at(i);
        const struct service_state *const state = &machine->states[i];
        struct fi_fault fault;

        /* A stack that includes a shared line may have been meant to do without a key. */
        if (!state->enabled || !state->managed)
            continue;
        if (!routes_check(service, &state->settings, &fault)) {
            finding_remedy(findings_add(findings,
                                        (struct topic){SEVERITY_RISK, "routes", service->name},
                                        "%s", fault.message),
                           "do as the message says, from a root shell that you keep open");
            continue;
        }
        check_forfeits(findings, service, &state->settings);
        for (size_t j = 0; state->only && j < machine->people.count; j++)
            check_reach(findings, service, &state->settings, &machine->people.items[j]);
    }
}
