/* Setting up: which services take the key, and how. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "common/settings/service.h"
#include "common/system/process.h"
#include "pam_facein/cli/enable/enable.h"
#include "pam_facein/cli/machine/doas.h"
#include "pam_facein/cli/setup/setup.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

struct choice {
    const struct fi_service *service;
    const struct service_state *state;
    struct service_mode mode;
    bool tested;
    bool tried;
};

struct plan {
    struct choice choices[FI_SERVICES_MAX];
    size_t count;
    bool key_out_of_reach; /* of the user, and so of a locker that runs as them */
};

static void warn_of_secrets(struct setup *setup)
{
    struct findings findings = {0};

    check_secrets(&findings, setup->machine);
    for (size_t i = 0; i < findings.count; i++) {
        const struct finding *const finding = &findings.items[i];

        printf("Warning: %s.\n", finding->message);
        setup->encrypted_home |= finding_is(finding, "encrypted-home");
    }
    if (findings.count > 0)
        puts("That concerns only logging in; sudo and screen lockers are not affected.");
    findings_free(&findings);
}

static void warn_of_access(struct plan *plan, const struct machine *machine)
{
    struct findings findings = {0};
    bool has_locker = false;

    for (size_t i = 0; service_at(i) != NULL; i++)
        has_locker |= service_at(i)->kind == FI_SERVICE_LOCKER && machine->states[i].installed;
    if (has_locker && !fi_session_is_remote())
        check_attached_keys(&findings, machine);
    for (size_t i = 0; i < findings.count; i++) {
        if (finding_is(&findings.items[i], "device-access")) {
            printf("Warning: %s. See facein-doctor(1).\n", findings.items[i].message);
            plan->key_out_of_reach = true;
        }
    }
    findings_free(&findings);
}

/* Over SSH, enable can test only some services, and would refuse the others. */
static bool is_within_reach(const struct fi_service *service)
{
    return !fi_session_is_remote() || service->kind == FI_SERVICE_SSHD ||
           fi_service_forwards(service);
}

/* Enter alone never changes the way into a server, or leaves a secret locked. */
static bool is_suggested(const struct setup *setup, const struct plan *plan,
                         const struct fi_service *service)
{
    if (service->kind == FI_SERVICE_LOCKER)
        return !plan->key_out_of_reach;
    if (service->kind == FI_SERVICE_LOGIN)
        return !setup->encrypted_home;
    if (strcmp(service->name, "doas") == 0)
        return access(DOAS_CONFIGURATION, F_OK) == 0;
    return service->kind != FI_SERVICE_SSHD && service->kind != FI_SERVICE_GREETER;
}

/* Where pam_u2f was a second factor, replacing it must not let the password admit alone. */
static bool leaves_no_password(const struct choice *choice)
{
    return choice->state->password_and_u2f || !choice->state->takes_password;
}

static void warn_of_the_keyless(const struct setup *setup, const struct fi_service *service)
{
    const struct people *const people = &setup->machine->people;
    size_t count = 0;

    for (size_t i = 0; i < people->count; i++) {
        const struct person *const person = &people->items[i];

        /* Keys are counted afresh, since setup has added some. */
        if (person_uses(person, service) && (person->account.uid != 0 || person->administrator) &&
            person_keys(person->account.name, &setup->machine->settings) == 0)
            printf("%s%s", count++ > 0 ? ", " : "With no FaceIn key, these could not use it: ",
                   fi_shown(person->account.name).text);
    }
    if (count > 0)
        puts(".");
}

static bool agree_to_replace_u2f(const struct setup *setup, const struct choice *choice)
{
    const char *const name = choice->service->name;
    char question[160] = "";

    if (!setup->imported) {
        printf("%s keeps pam_u2f, whose keys were not imported.\n", name);
        return false;
    }
    if (choice->state->password_and_u2f)
        printf("Warning: %s now needs the password and the key; it would take the key alone.\n",
               name);
    if (leaves_no_password(choice))
        warn_of_the_keyless(setup, choice->service);
    fi_append(question, sizeof question, "Replace pam_u2f with FaceIn in %s?", name);
    return terminal_confirm(question, !leaves_no_password(choice));
}

static bool is_wanted(const struct setup *setup, const struct plan *plan, struct choice *choice)
{
    const struct fi_service *const service = choice->service;
    char question[256] = "";

    if (choice->state->holds_u2f) {
        choice->mode.replace_u2f = true;
        return agree_to_replace_u2f(setup, choice);
    }
    if (choice->state->enabled) {
        printf("%s already uses FaceIn.\n", service->name);
        return false;
    }
    if (strncmp(service->summary, service->name, strlen(service->name)) == 0)
        fi_append(question, sizeof question, "Use the key for %s?", service->summary);
    else
        fi_append(question, sizeof question, "Use the key for %s (%s)?", service->name,
                  service->summary);
    return terminal_confirm(question, is_suggested(setup, plan, service));
}

static bool wants_pin(const struct setup *setup, const struct service_state *state)
{
    if (!state->enabled && !state->settings.verification_required) {
        puts("  With a touch alone, as " FI_CONFIGURATION_FILE " says.");
        return false;
    }
    return setup->can_verify && terminal_confirm("  With the PIN as well as a touch?", true);
}

/* The test just passed stands for enable's own only if that would have been the same test. */
static bool test_stands_for(const struct setup *setup, const struct choice *choice)
{
    struct person person;
    struct fi_fault fault;

    return setup->tested && choice->service->kind != FI_SERVICE_SSHD && !fi_session_is_remote() &&
           fi_service_tries(choice->service, &choice->state->settings, FI_ROUTE_LOCAL) &&
           strcmp(choice->state->settings.registry, setup->machine->settings.registry) == 0 &&
           person_load(&person, setup->account.name, &setup->machine->settings, &fault) &&
           person.administrator;
}

static void choose(const struct setup *setup, struct plan *plan)
{
    if (fi_session_is_remote())
        puts("The console and screen lockers can be set up only at the machine itself.");
    if (!setup->can_verify)
        puts("A key of yours has no PIN, so a touch alone will admit whoever holds it.");
    for (size_t i = 0; service_at(i) != NULL; i++) {
        const struct service_state *const state = &setup->machine->states[i];
        struct choice choice = {.service = service_at(i), .state = state, .mode = state->mode};

        if (!is_within_reach(choice.service))
            continue;
        if (!state->installed && service_installed(choice.service))
            printf("%s is left out; 'sudo facein doctor' says why.\n", choice.service->name);
        if (!state->installed || !is_wanted(setup, plan, &choice))
            continue;
        choice.mode.touch = !wants_pin(setup, state);
        choice.tested = test_stands_for(setup, &choice);
        plan->choices[plan->count++] = choice;
    }
}

static bool confirm(const struct plan *plan)
{
    puts("\n4. Turning it on");
    for (size_t i = 0; i < plan->count; i++) {
        const struct choice *const choice = &plan->choices[i];
        printf("  %-12s %s%s%s\n", choice->service->name,
               choice->mode.touch ? "touch" : "PIN and touch",
               choice->mode.replace_u2f ? " in place of pam_u2f" : "",
               leaves_no_password(choice) ? "; no password" : "; or the password, as before");
    }
    return terminal_confirm("Go ahead?", true);
}

static bool go_together(const struct choice *a, const struct choice *b)
{
    return a->tested == b->tested && (a->tested || a->service->kind == b->service->kind) &&
           memcmp(&a->mode, &b->mode, sizeof a->mode) == 0;
}

/* Enables a choice, with the later ones that are like it. */
static bool enable_group(struct setup *setup, struct plan *plan, size_t first)
{
    const struct choice *const leader = &plan->choices[first];
    struct enable_request request = {
        .mode = leader->mode, .yes = true, .brief = true, .tested = leader->tested};
    char names[sizeof setup->enabled] = "";
    struct fi_fault fault;
    bool changed;

    for (size_t i = first; i < plan->count; i++) {
        struct choice *const choice = &plan->choices[i];

        if (go_together(choice, leader)) {
            choice->tried = true;
            request.services[request.count++] = choice->service;
            fi_append(names, sizeof names, " %s", choice->service->name);
        }
    }
    if (services_enable(&request, &changed, &fault))
        return fi_append(setup->enabled, sizeof setup->enabled, "%s", names);
    cli_warn("could not enable%s: %s", names, fault.message);
    return false;
}

bool setup_services(struct setup *setup, struct fi_fault *fault)
{
    struct plan plan = {0};
    bool ok = true;

    puts("\n3. Where to use it");
    warn_of_secrets(setup);
    warn_of_access(&plan, setup->machine);
    choose(setup, &plan);
    if (plan.count == 0 || !confirm(&plan)) {
        puts("\nNo login was changed. 'sudo facein enable SERVICE' turns FaceIn on, and\n"
             "'sudo facein disable --all' undoes that.");
        return true;
    }
    for (size_t i = 0; i < plan.count; i++) {
        if (!plan.choices[i].tried && !enable_group(setup, &plan, i))
            ok = fi_failf(fault, FI_BAD_INPUT, "not every service could be enabled; see above");
    }
    return ok;
}
