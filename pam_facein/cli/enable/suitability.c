#include "pam_facein/cli/enable/suitability.h"

#include <stdio.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/machine/routes.h"

bool mode_set_prompts(struct service_mode *mode, const char *value, struct fi_fault *fault)
{
    const struct fi_span word = fi_span_trim(fi_span_of(value));

    mode->shown = fi_span_is_caseless(word, "shown");
    mode->blind = fi_span_is_caseless(word, "blind");
    return mode->shown || mode->blind ||
           fi_failf(fault, FI_BAD_INPUT, "--prompts is shown or blind, not \"%s\"",
                    fi_shown(value).text);
}

/* The module never asks this machine's key for such a server, so its line would do nothing. */
static bool can_reach_a_key(const struct stack_plan *plan, struct fi_fault *fault)
{
    const struct fi_service *const service = plan->service;
    struct service_state now;

    /* Routes that are named are checked once the line is planned. */
    if (!fi_service_serves_network(service->stacks[0]) || plan->routes != NULL)
        return true;
    return service_state_read(&now, service, fault) &&
           (routes_in_use(service, &now.settings).order[0] != FI_ROUTE_NONE ||
            fi_failf(fault, FI_BAD_INPUT,
                     "%s serves remote users, so this machine's key is never asked; if it shows "
                     "prompts, add --routes paste, or put routes=paste under [%s] "
                     "in " FI_CONFIGURATION_FILE,
                     service->name, service->name));
}

static bool stands_alone(const struct fi_service *service, struct fi_fault *fault)
{
    struct fi_path reader;

    return plan_find_reader(&reader, service, service->stacks[0], fault) &&
           (reader.text[0] == '\0' ||
            fi_failf(fault, FI_BAD_INPUT,
                     "%s is included by %s, which enabling it would not change; name that "
                     "service, or add --force if a program does use the name %s",
                     service->name, fi_shown(reader.text).text, service->name));
}

static bool is_described(const struct stack_plan *plan, struct fi_fault *fault)
{
    return plan->mode.shown || plan->mode.blind || plan->mode.empty_enter ||
           fi_failf(fault, FI_BAD_INPUT,
                    "FaceIn does not know how %s asks; add '--prompts shown' if it shows each of "
                    "PAM's questions, or '--prompts blind' if it has just a password field or you "
                    "are unsure",
                    plan->service->name);
}

bool service_suits(struct stack_plan *plan, const struct marks *recorded, bool force,
                   struct fi_fault *fault)
{
    const struct fi_service *const service = plan->service;
    const bool told = plan->mode.shown || plan->mode.blind;

    if ((told || plan->mode.empty_enter) && service->kind != FI_SERVICE_LOCKER &&
        service->kind != FI_SERVICE_GREETER && service->kind != FI_SERVICE_UNKNOWN)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is for lock and login screens; enable %s without it",
                        told ? "--prompts" : "--empty-enter", service->name);
    if (!told) {
        plan->mode.shown = recorded->mode.shown;
        plan->mode.blind = recorded->mode.blind;
    }
    plan->may_lock = service->kind == FI_SERVICE_UNKNOWN && !force;
    if (service->kind != FI_SERVICE_UNKNOWN || plan->refresh)
        return true;
    return can_reach_a_key(plan, fault) &&
           (force || recorded->present || stands_alone(service, fault)) &&
           is_described(plan, fault);
}

void service_print_usage(const struct stack_plan *plan, const struct fi_settings *settings)
{
    if (plan->mode.empty_enter)
        puts("  Press Enter with nothing typed to use the key; typed text is never its PIN.");
    else if (settings->start_by_asking)
        puts(settings->verification_required
                 ? "  Type the PIN in the password field, then Enter, then touch."
                 : "  Press Enter with nothing typed, then touch.");
    else if (plan_is_blind(plan) && settings->verification_required)
        puts("  It shows no prompt: type the PIN if the key is attached, then Enter, then touch.");
}
