#include "pam_facein/cli/keyring/logins.h"

#include <stdio.h>

#include "pam_facein/cli/enable/enable.h"
#include "pam_facein/cli/machine/stores.h"

static bool is_enabled_login(struct service_state *state, const struct fi_service *service)
{
    struct fi_fault ignored;

    return fi_service_starts_local_session(service) &&
           service_state_read(state, service, &ignored) && state->enabled;
}

bool logins_follow_seals(struct fi_fault *fault)
{
    struct enable_request request = {.unattended = true, .refresh = true, .brief = true};
    bool changed;

    for (size_t at = 0; service_at(at) != NULL; at++) {
        struct service_state state;

        if (is_enabled_login(&state, service_at(at)) && state.managed && state.drifted)
            request.services[request.count++] = service_at(at);
    }
    return request.count == 0 || services_enable(&request, &changed, fault);
}

const char *login_withholds_keyring(const struct service_state *state)
{
    if (state->touch)
        return "it takes a touch alone, and a seal needs the PIN; enable it without --touch";
    if (state->settings.keyring)
        return NULL;
    if (!state->managed)
        return "its FaceIn line was written by hand; see facein-keyring(1) before adding 'keyring'";
    if (state->drifted)
        return "its stack is out of date; run 'facein enable --refresh'";
    return "a rule after the key could take that password as its own; see facein-keyring(1)";
}

void logins_tell(void)
{
    bool any = false;

    for (size_t at = 0; service_at(at) != NULL; at++) {
        const struct fi_service *const service = service_at(at);
        struct service_state state;

        if (!is_enabled_login(&state, service))
            continue;
        any = true;
        const char *const why_not = login_withholds_keyring(&state);
        if (why_not != NULL)
            printf("  %s: does NOT open the keyring: %s\n", service->name, why_not);
        else if (stores_in_stack(service->stacks[0]))
            printf("  %s: one touch logs in and opens the keyring\n", service->name);
        else
            printf("  %s: hands the password on, but its stack has no keyring's module to take "
                   "it; see facein-keyring(1)\n",
                   service->name);
    }
    if (!any)
        puts("No login takes the key yet: run 'facein enable' for login or your login screen.");
}
