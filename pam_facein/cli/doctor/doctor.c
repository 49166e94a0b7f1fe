#include <stdio.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/doctor/accepted.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/machine/audit.h"

static void (*const checks[])(struct findings *findings, const struct machine *machine) = {
    check_registry,      check_sections, check_stacks,  check_administrators,
    check_attached_keys, check_services, check_sudo,    check_doas,
    check_groups,        check_sshd,     check_secrets, check_routes,
    check_window,        check_web,
};

static bool examine(struct findings *findings, struct fi_fault *fault)
{
    struct machine *const machine = machine_read(findings);

    if (machine == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    for (size_t i = 0; i < FI_COUNT(checks); i++)
        checks[i](findings, machine);
    if (geteuid() != 0)
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "unchecked", "not-root"},
                                    "only root can check sudo's rules, sshd's settings and other "
                                    "people's homes"),
                       "run 'sudo facein doctor'");
    machine_free(machine);
    accepted_mark(findings);
    return true;
}

/* Only what is found now can be accepted, so a mistyped id is never stored. */
static bool accept_risk(const struct findings *findings, const char *id, struct fi_fault *fault)
{
    struct fi_nearest nearest = {.typed = fi_span_trim(fi_span_of(id))};

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *const finding = &findings->items[i];

        fi_nearest_offer(&nearest, finding->id);
        if (!fi_span_is_caseless(nearest.typed, finding->id))
            continue;
        if (finding->severity == SEVERITY_FAULT)
            return fi_failf(fault, FI_BAD_INPUT, "%s is a fault, which cannot be accepted: %s",
                            finding->id, finding->remedy);
        if (!accepted_add(finding->id, fault))
            return false;
        cli_audit("accept", (const char *const[]){"finding", finding->id, NULL});
        printf("Accepted %s. To undo: sudo facein doctor --unaccept %s\n", finding->id,
               finding->id);
        return true;
    }
    return fi_failf(
        fault, FI_BAD_INPUT, "the doctor finds no \"%s\"%s", fi_shown(id).text,
        fi_nearest_advice(&nearest, "\"", "\"", "; 'facein doctor' shows the ids").text);
}

static bool unaccept_risk(const char *id, struct fi_fault *fault)
{
    if (!account_require_root("doctor --unaccept ID", fault) || !accepted_remove(id, fault))
        return false;
    cli_audit("unaccept", (const char *const[]){"finding", id, NULL});
    printf("%s is no longer accepted.\n", fi_shown(id).text);
    return true;
}

int run_doctor(const struct cli_call *call)
{
    bool json = false;
    const char *accept = NULL;
    const char *unaccept = NULL;
    const struct cli_argument arguments[] = {
        {"--json", "print the findings as JSON, for scripts", .flag = &json},
        {"--accept ID", "record a risk as known, so that it no longer counts", .value = &accept},
        {"--unaccept ID", "make an accepted risk count again", .value = &unaccept},
        {0},
    };
    struct findings findings = {0};
    struct fi_fault fault;
    int status;

    cli_parse(call, arguments);
    if (json + (accept != NULL) + (unaccept != NULL) > 1)
        cli_misuse(call, "give only one of --json, --accept and --unaccept");
    if (unaccept != NULL) {
        status = cli_status(unaccept_risk(unaccept, &fault), &fault);
    } else if (accept != NULL) {
        status =
            cli_status(account_require_root("doctor --accept ID", &fault) &&
                           examine(&findings, &fault) && accept_risk(&findings, accept, &fault),
                       &fault);
    } else if (examine(&findings, &fault)) {
        (json ? findings_print_json : findings_print)(&findings);
        status = findings_problems(&findings) == 0 ? CLI_OK : CLI_FAILED;
    } else {
        status = cli_status(false, &fault);
    }
    findings_free(&findings);
    return status;
}
