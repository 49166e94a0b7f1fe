#include "pam_facein/cli/enable/web_safeguards.h"

#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/machine/doas.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/machine/sudo_settings.h"

#define OR_FORCE ", or add --force"

static bool is_known(const char *question, const struct sudoers_verdict *verdict,
                     struct fi_fault *fault)
{
    return verdict->answer != ANSWER_UNKNOWN ||
           fi_failf(fault, FI_REFUSED, "cannot tell %s: %s; mend that" OR_FORCE, question,
                    verdict->doubt.message);
}

static bool sudo_runs_what_is_shown(struct fi_fault *fault)
{
    const struct sudoers_verdict open_path = people_ask_sudo(sudo_lacks_secure_path);
    const struct sudoers_verdict caches = people_ask_sudo(sudo_caches);

    if (!is_known("whether sudo has a secure_path", &open_path, fault) ||
        !is_known("whether sudo's cache is off", &caches, fault))
        return false;
    if (open_path.answer == ANSWER_YES)
        return fi_failf(fault, FI_REFUSED,
                        "sudo has no secure_path, so the caller's PATH decides what the command on "
                        "the phone runs; with visudo, add 'Defaults "
                        "secure_path=\"/usr/sbin:/usr/bin:/sbin:/bin\"'" OR_FORCE);
    return caches.answer == ANSWER_NO ||
           fi_failf(fault, FI_REFUSED,
                    "sudo keeps its cache, so one approval would run commands that the phone never "
                    "showed; leave timestamp_timeout at 0 in sudoers" OR_FORCE);
}

static bool doas_runs_what_is_shown(struct fi_fault *fault)
{
    const struct sudoers_verdict open_path = people_ask_doas(doas_lacks_secure_path);
    const struct sudoers_verdict caches = people_ask_doas(doas_caches);

    if (!is_known("what doas allows", &open_path, fault) ||
        !is_known("what doas allows", &caches, fault))
        return false;
    if (open_path.answer == ANSWER_YES)
        return fi_failf(fault, FI_REFUSED,
                        "the rule in %s has no cmd, so the caller's PATH decides what the command "
                        "on the phone runs; name the commands there" OR_FORCE
                        " and approve only full paths",
                        open_path.place.text);
    return caches.answer == ANSWER_NO ||
           fi_failf(fault, FI_REFUSED,
                    "after one approval, doas would run commands that the phone never showed; take "
                    "persist out of %s" OR_FORCE,
                    caches.place.text);
}

static bool has_key_at_the_desk(const struct fi_service *service,
                                const struct fi_settings *settings)
{
    struct fi_settings offline = *settings;
    struct people people = {0};
    struct fi_fault ignored;
    bool found = false;

    offline.routes = (struct fi_routes){{FI_ROUTE_LOCAL}};
    offline.registry_command[0] = '\0';
    if (route_is_in_use(service, settings, FI_ROUTE_LOCAL) &&
        people_load(&people, settings, &ignored)) {
        people_count_keys_for(&people, service, &offline);
        for (size_t i = 0; i < people.count; i++) {
            const struct person *const person = &people.items[i];
            found = found || (person->administrator && person->keys > 0 &&
                              person_is_unrestricted(person, service));
        }
    }
    people_free(&people);
    return found;
}

bool web_safeguards_check(const struct stack_plan *plan, const struct fi_settings *settings,
                          const struct edits *edits, const struct enable_request *request,
                          struct fi_fault *fault)
{
    const struct fi_service *const service = plan->service;

    if (plan->refresh || !fi_service_tries(service, settings, FI_ROUTE_WEB))
        return true;
    if (!fi_service_suits_phone(service))
        return request->routes == NULL ||
               fi_failf(fault, FI_BAD_INPUT,
                        "route web is for sudo, su, doas, login and sshd, not for %s; leave it out",
                        service->name);
    if (request->keep_sudo_cache && service->runs_command)
        return fi_failf(fault, FI_BAD_INPUT,
                        "with --keep-sudo-cache, one approval would run commands that the phone "
                        "never showed; leave it out with route web");
    if (request->force)
        return true;
    if (plan->mode.only && request->way_back == NULL && !has_key_at_the_desk(service, settings))
        return fi_failf(fault, FI_REFUSED,
                        "with --only, %s would admit nobody while the network, relay or page is "
                        "down; enrol a USB key and add the route local, or say how you would get "
                        "in, as in --way-back \"root's password at the console\"",
                        service->name);
    if (service_is_doas(service))
        return doas_runs_what_is_shown(fault);
    if (service->kind != FI_SERVICE_SUDO)
        return true;
    sudoers_suppose(edits);
    const bool ok = sudo_runs_what_is_shown(fault);
    sudo_suppose(NULL);
    return ok;
}
