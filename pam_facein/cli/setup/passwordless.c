/* Setting up: with two keys, doing without the password. Every safeguard of enable's applies. */
#include <stdio.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/settings/service.h"
#include "common/system/process.h"
#include "pam_facein/cli/enable/enable.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/setup/setup.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

struct tightening {
    const struct fi_service *services[FI_SERVICES_MAX];
    struct service_mode modes[FI_SERVICES_MAX];
    size_t count;
    char names[FI_SERVICES_MAX * 32]; /* each after a blank */
    bool sshd_is_left;
    bool needs_pin; /* one of the services takes no touch alone */
};

static bool opens_the_home(const struct fi_service *service)
{
    return service->kind == FI_SERVICE_LOGIN || service->kind == FI_SERVICE_GREETER;
}

/* sshd would shut out key files too, and no test here can show that the key gets in. */
static void find_services(struct tightening *found, const struct setup *setup)
{
    for (size_t i = 0; service_at(i) != NULL; i++) {
        const struct fi_service *const service = service_at(i);
        struct service_state state;
        struct fi_fault ignored;

        if (!service_state_read(&state, service, &ignored) || !state.managed || state.mode.only)
            continue;
        if (service->kind == FI_SERVICE_SSHD) {
            found->sshd_is_left = true;
            continue;
        }
        if (setup->encrypted_home && opens_the_home(service))
            continue;
        found->needs_pin = found->needs_pin || state.settings.verification_required;
        found->modes[found->count] = state.mode;
        found->modes[found->count].only = true;
        found->services[found->count++] = service;
        fi_append(found->names, sizeof found->names, " %s", service->name);
    }
}

static bool keeps_its_cache(const struct fi_service *service)
{
    return service->kind == FI_SERVICE_SUDO &&
           access(SUDOERS_DROP_IN_DIRECTORY "/" SUDOERS_DROP_IN_NAME, F_OK) != 0;
}

/* One by one, since a colleague with no key may stand in the way of login, and not of sudo. */
static bool tighten(const struct tightening *found, struct fi_fault *fault)
{
    char left[sizeof found->names] = "";
    bool cancelled = false;

    for (size_t i = 0; i < found->count; i++) {
        const struct fi_service *const service = found->services[i];
        const struct enable_request request = {.services = {service},
                                               .count = 1,
                                               .mode = found->modes[i],
                                               .keep_sudo_cache = keeps_its_cache(service),
                                               .yes = true,
                                               .brief = true};
        bool changed;

        if (!cancelled) {
            if (services_enable(&request, &changed, fault))
                continue;
            cli_warn("%s: %s", service->name, fault->message);
            cancelled = fault->reason == FI_CANCELLED;
        }
        fi_append(left, sizeof left, " %s", service->name);
    }
    return left[0] == '\0' ||
           fi_failf(fault, FI_REFUSED,
                    "these still take the password:%s; mend the above and run setup again, or see "
                    "--only in 'man facein-enable'",
                    left);
}

static bool offer_to_forget(const struct setup *setup, struct fi_fault *fault)
{
    const struct fi_shown user = fi_shown(setup->account.name);

    printf("\nThe password of %s is still on the disk, and other programs may take it.\n",
           user.text);
    if (!terminal_confirm("See what deleting it would cost?", false))
        printf("To delete it later: sudo facein forget-password %s\n", user.text);
    else if (!password_forget(setup->account.name, fault))
        return fault->reason == FI_CANCELLED;
    return true;
}

bool setup_passwordless(const struct setup *setup, struct fi_fault *fault)
{
    struct tightening found = {0};

    find_services(&found, setup);
    if (found.count == 0)
        return true;
    if (fi_session_is_remote()) {
        puts("\nTurning the password off here needs a way back in; see A SERVER in 'man "
             "facein-guide'.");
        return true;
    }
    if (setup->keys < 2) {
        puts("\nWith a second key, 'sudo facein setup' can also turn the password off.");
        return true;
    }
    if (found.needs_pin && !setup->can_verify) {
        puts("\nA key of yours has no PIN, so it is no backup where one is asked. After 'facein "
             "pin',\n"
             "'sudo facein setup' can also turn the password off.");
        return true;
    }
    printf("\nGoing passwordless\nWhile the password admits, it can be stolen. With %zu keys "
           "enrolled, these could take\nnothing but a key, after a test of each:%s\n",
           setup->keys, found.names);
    if (setup->keys_tested < 2)
        puts("Be sure that the other key works: it was not tested in this run.");
    if (!terminal_confirm("Stop taking the password there?", false)) {
        puts("To do that later, run 'sudo facein setup' again.");
        return true;
    }
    if (!tighten(&found, fault))
        return false;
    if (setup->enabled[0] == '\0') /* otherwise setup ends with this advice */
        puts("\nTry it in another terminal before you close this one.");
    if (setup->encrypted_home)
        puts("Logging in is left as it is, since only the password opens an encrypted home.");
    if (found.sshd_is_left)
        puts("sshd is left as it is; see A SERVER in 'man facein-guide'.");
    return setup->encrypted_home || found.sshd_is_left || offer_to_forget(setup, fault);
}
