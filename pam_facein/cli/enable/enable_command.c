#include "pam_facein/cli/commands.h"

#include <stdio.h>

#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/enable/enable.h"
#include "pam_facein/cli/enable/route_choice.h"
#include "pam_facein/cli/enable/suitability.h"

static void read_services(const struct cli_call *call, char *const *names,
                          const struct fi_service **list, size_t *count)
{
    struct fi_fault fault;

    for (; *names != NULL; names++) {
        if (!service_list_add(list, count, *names, &fault))
            cli_misuse(call, "%s", fault.message);
    }
}

static _Noreturn void ask_for_services(const struct cli_call *call)
{
    char names[1024] = "";

    for (size_t at = 0; service_at(at) != NULL; at++) {
        const struct fi_service *const service = service_at(at);

        if (service_installed(service))
            fi_append(names, sizeof names, " %s", service->name);
    }
    cli_misuse(call, "name a service; this machine has:%s", names);
}

static bool was_enabled(const struct fi_service *service)
{
    struct marks recorded;
    struct fi_fault ignored;

    /* A block that is damaged or lost is reported by the attempt to refresh it. */
    if (!plan_recorded(&recorded, service, &ignored))
        return true;
    return service_installed(service) &&
           (recorded.present || (service->kind == FI_SERVICE_SSHD && sshd_has_drop_in()));
}

static bool chooses_a_mode(const struct enable_request *request)
{
    const struct service_mode mode = request->mode;
    return mode.only || mode.touch || mode.empty_enter || mode.replace_u2f || mode.shown ||
           mode.blind || mode.allow_sk || request->keep_sudo_cache || request->routes != NULL;
}

static bool names_sshd(const struct enable_request *request)
{
    for (size_t i = 0; i < request->count; i++) {
        if (request->services[i]->kind == FI_SERVICE_SSHD)
            return true;
    }
    return false;
}

static int refresh_one(const struct fi_service *service, bool dry_run, bool *changed)
{
    struct enable_request request = {
        .services = {service}, .count = 1, .unattended = true, .refresh = true, .dry_run = dry_run};
    struct fi_fault fault;

    if (services_enable(&request, changed, &fault))
        return 0;
    const int status = cli_status(false, &fault);
    /* Trouble with sshd's own settings must not leave a removed module in its block. */
    request.stacks_alone = true;
    if (service->kind != FI_SERVICE_SSHD || !services_enable(&request, changed, &fault))
        *changed = false;
    return status;
}

/* Services are refreshed one at a time, so that a refused stack leaves no other stale. */
static int run_refresh(const struct cli_call *call, struct enable_request *request)
{
    const bool all = request->count == 0;
    bool any_changed = false;
    int status = 0;

    if (chooses_a_mode(request))
        cli_misuse(call, "--refresh keeps each service's options; leave it out to change them");
    for (size_t i = 0; all && service_at(i) != NULL; i++) {
        if (was_enabled(service_at(i)))
            request->services[request->count++] = service_at(i);
    }
    for (size_t i = 0; i < request->count; i++) {
        bool changed;

        status |= refresh_one(request->services[i], request->dry_run, &changed);
        any_changed = any_changed || changed;
    }
    puts(any_changed ? "changed" : "unchanged");
    return status;
}

int run_enable(const struct cli_call *call)
{
    struct enable_request request = {0};
    const char *prompts = NULL;
    struct routes_text routes;
    const struct cli_argument arguments[] = {
        {"[SERVICE...]", "sudo, login, sshd, a locker...; none lists them", .value = NULL},
        {"--only", "take nothing but the key: no password", .flag = &request.mode.only},
        {"--allow-sk", "with sshd --only: stock ssh may use enrolled sk keys",
         .flag = &request.mode.allow_sk},
        {"--touch", "accept a touch without PIN or fingerprint", .flag = &request.mode.touch},
        {"--empty-enter", "an empty Enter means the key, and text the password",
         .flag = &request.mode.empty_enter},
        {"--prompts HOW", "for an unknown service: shown, or blind (one field)", .value = &prompts},
        {"--routes LIST", "where to look for the key, as in agent,local; or default",
         .value = &request.routes},
        {"--replace-u2f", "take pam_u2f's line out, until 'facein disable'",
         .flag = &request.mode.replace_u2f},
        {"--keep-sudo-cache", "let sudo or doas remember an authentication",
         .flag = &request.keep_sudo_cache},
        {"--way-back TEXT", "for --only with no key attached: how you would get in",
         .value = &request.way_back},
        {"--user USER", "test with this administrator's key", .value = &request.user},
        {"--force", "go on in spite of a refusal; the test must still pass",
         .flag = &request.force},
        {"--yes", "do not ask", .flag = &request.yes},
        {"--unattended", "no question, no test; print changed or unchanged",
         .flag = &request.unattended},
        {"--refresh", "rewrite enabled services, keeping their options", .flag = &request.refresh},
        {"--dry-run", "show what would change; test and write nothing", .flag = &request.dry_run},
        {0},
    };
    struct fi_fault fault;
    bool changed;

    read_services(call, cli_parse(call, arguments), request.services, &request.count);
    if (prompts != NULL && !mode_set_prompts(&request.mode, prompts, &fault))
        cli_misuse(call, "%s", fault.message);
    if (request.routes != NULL) {
        if (!route_choice_read(&routes, request.routes, &fault))
            cli_misuse(call, "%s", fault.message);
        request.routes = routes.text;
    }
    if (request.refresh)
        return run_refresh(call, &request);
    if (request.count == 0)
        ask_for_services(call);
    if (request.mode.allow_sk && !(request.mode.only && names_sshd(&request)))
        cli_misuse(
            call, "--allow-sk goes with 'enable sshd --only'; for sudo, add ssh-agent to --routes");
    if (request.unattended && request.mode.only)
        cli_misuse(call, "--only needs the live test, which --unattended leaves out; use --yes");
    if (request.way_back != NULL && fi_span_trim(fi_span_of(request.way_back)).length == 0)
        cli_misuse(call, "--way-back is empty; say how you would get back in");
    const bool ok = services_enable(&request, &changed, &fault);
    if (ok && request.unattended)
        puts(changed ? "changed" : "unchanged");
    else if (ok && !changed)
        puts("Already enabled that way; everything is unchanged.");
    else if (ok && request.dry_run)
        puts("This was a dry run: nothing was tested or written.");
    return cli_status(ok, &fault);
}

int run_disable(const struct cli_call *call)
{
    struct disable_request request = {0};
    bool all = false;
    const struct cli_argument arguments[] = {
        {"[SERVICE...]", "the services that are to stop using the key", .value = NULL},
        {"--all", "every service", .flag = &all},
        {"--force", "pass over damaged files and users with no password", .flag = &request.force},
        {"--yes", "do not ask", .flag = &request.yes},
        {"--dry-run", "show what would change, and write nothing", .flag = &request.dry_run},
        {0},
    };
    struct fi_fault fault;
    bool changed;

    read_services(call, cli_parse(call, arguments), request.services, &request.count);
    if (all == (request.count > 0))
        cli_misuse(call, "name either services or --all");
    for (; all && service_at(request.count) != NULL; request.count++)
        request.services[request.count] = service_at(request.count);
    const bool ok = services_disable(&request, &changed, &fault);
    if (ok && !changed)
        puts("Nothing to disable; everything is unchanged.");
    else if (ok && request.dry_run)
        puts("This was a dry run: nothing was written.");
    return cli_status(ok, &fault);
}
