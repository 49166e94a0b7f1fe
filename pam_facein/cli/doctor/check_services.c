/* How each service that 'facein enable' knows or has changed now stands. */
#include "common/base/escape.h"
#include "pam_facein/cli/doctor/checks.h"

static void check_password(struct findings *findings, const char *name,
                           const struct service_state *state)
{
    struct service_mode mode = state->mode;
    struct finding *const finding =
        findings_add(findings, (struct topic){SEVERITY_RISK, "password", name},
                     state->enabled ? "%s still takes a password instead of the key"
                                    : "%s takes a password, and does not use FaceIn",
                     name);

    mode.only = true;
    if (state->enabled)
        finding_remedy(finding, "with a backup key enrolled, run 'sudo facein enable %s%s'", name,
                       mode_flags(mode).text);
    else
        finding_remedy(finding, "run 'sudo facein enable %s', and later the same with --only",
                       name);
}

static void check_service(struct findings *findings, const char *name,
                          const struct service_state *state)
{
    if (state->drifted)
        finding_remedy(
            findings_add(findings, (struct topic){SEVERITY_RISK, "drift", name},
                         "the PAM stack of %s has changed since FaceIn was enabled there", name),
            "'sudo facein enable %s%s' shows the difference and mends it", name,
            mode_flags(state->mode).text);
    if (state->holds_u2f)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "pam-u2f", name},
                                    "%s still uses pam_u2f, at %s:%zu", name,
                                    fi_shown(state->u2f_file.text).text, state->u2f.line),
                       "'sudo facein setup' imports its keys and replaces it");
    if (state->takes_password)
        check_password(findings, name, state);
}

void check_services(struct findings *findings, const struct machine *machine)
{
    for (size_t i = 0; service_at(i) != NULL; i++)
        check_service(findings, service_at(i)->name, &machine->states[i]);
}
