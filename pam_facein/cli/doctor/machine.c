#include <stdlib.h>

#include "pam_facein/cli/doctor/checks.h"

static void note_mistake(void *findings, const char *message)
{
    finding_remedy(
        findings_add(findings, (struct topic){SEVERITY_FAULT, "configuration", NULL}, "%s",
                     message),
        "mend it as root; until then FaceIn denies wherever it applies. See facein.conf(5)");
}

static void read_settings(struct fi_settings *settings, struct findings *findings)
{
    struct fi_damage mistakes = {.report = note_mistake, .context = findings};
    struct fi_fault fault;

    if (fi_settings_load(settings, "", NULL, 0, &mistakes, &fault))
        return;
    note_mistake(findings, fault.message);
    fi_settings_default(settings);
}

static void read_state(struct service_state *state, const struct fi_service *service,
                       struct findings *findings)
{
    struct fi_fault fault;

    if (!service_installed(service) || service_state_read(state, service, &fault))
        return;
    *state = (struct service_state){0};
    if (fault.reason == FI_BAD_SETTING)
        note_mistake(findings, fault.message);
    else
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "unchecked", service->name},
                                    "%s could not be checked: %s", service->name, fault.message),
                       "mend what the message names, or check that service by hand");
}

struct machine *machine_read(struct findings *findings)
{
    struct machine *const machine = calloc(1, sizeof *machine);
    struct fi_fault fault;

    if (machine == NULL)
        return NULL;
    read_settings(&machine->settings, findings);
    for (size_t i = 0; service_at(i) != NULL; i++)
        read_state(&machine->states[i], service_at(i), findings);
    if (!people_load(&machine->people, &machine->settings, &fault)) {
        people_free(&machine->people);
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_FAULT, "unchecked", "accounts"},
                                    "the accounts could not be checked: %s", fault.message),
                       "mend what the message names, and run the doctor again");
    }
    return machine;
}

void machine_free(struct machine *machine)
{
    if (machine != NULL)
        people_free(&machine->people);
    free(machine);
}

const struct service_state *machine_enabled(const struct machine *machine,
                                            enum fi_service_kind kind)
{
    for (size_t i = 0; service_at(i) != NULL; i++) {
        if (service_at(i)->kind == kind && machine->states[i].enabled)
            return &machine->states[i];
    }
    return NULL;
}
