/* Every PAM stack on the machine, whether or not 'facein enable' knows its service. */
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/stack/rule.h"

struct survey {
    struct findings *findings;
    char others[400]; /* the names of unknown services that take a password */
};

static void check_arguments(struct findings *findings, const char *place,
                            const struct stack_rule *rule)
{
    struct fi_span rest = fi_span_of(rule->arguments);
    struct fi_span word;
    struct fi_settings settings;
    struct fi_fault fault;

    fi_settings_default(&settings);
    while (fi_span_word(&rest, &word)) {
        if (!fi_settings_apply(&settings, word, &fault))
            finding_remedy(findings_add(findings,
                                        (struct topic){SEVERITY_FAULT, "configuration", NULL},
                                        "%s: %s", place, fault.message),
                           "mend that line; until then FaceIn denies there. See pam_facein(8)");
    }
}

static void check_rule(struct findings *findings, const struct stack *stack,
                       const struct stack_rule *rule)
{
    const char *const file = stack->files[rule->file].text;
    const bool ours = rule->kind == RULE_FACEIN;
    char place[200] = "";

    fi_append(place, sizeof place, "%s:%zu", fi_shown(file).text, rule->line);
    if (rule->kind != RULE_SUBSTACK && (ours || !rule->may_be_missing) &&
        !module_present(rule->module))
        finding_remedy(findings_add(findings,
                                    (struct topic){ours ? SEVERITY_FAULT : SEVERITY_RISK,
                                                   "missing-module", rule->module},
                                    "%s names %s, which is not installed", place,
                                    fi_shown(rule->module).text),
                       "%s",
                       ours ? "install FaceIn again, or run 'sudo facein disable --all'"
                            : "install that module, or take the line out");
    if (ours && access(FI_PROVER_PATH, X_OK) != 0)
        finding_remedy(
            findings_add(findings, (struct topic){SEVERITY_FAULT, "missing-module", FI_PROVER_NAME},
                         "the module cannot run " FI_PROVER_PATH),
            "install FaceIn again, or run 'sudo facein disable --all'");
    if (ours)
        check_arguments(findings, place, rule);
}

/* Known services are reported by their own check, and a shared file through those that use it. */
static void check_other_service(struct survey *survey, const struct stack *stack, const char *name)
{
    const struct stack_rule *const u2f = stack_find(stack, RULE_U2F);

    if (service_is_listed(name) || (service_is_shared_file(name) && strcmp(name, "other") != 0))
        return;
    if (stack_find(stack, RULE_PASSWORD) != NULL)
        fi_append(survey->others, sizeof survey->others, "%s%s",
                  survey->others[0] != '\0' ? ", " : "", fi_shown(name).text);
    if (u2f != NULL) {
        const char *const file = stack->files[u2f->file].text;
        finding_remedy(findings_add(survey->findings,
                                    (struct topic){SEVERITY_RISK, "pam-u2f", file},
                                    "%s:%zu holds pam_u2f for services that FaceIn does not manage",
                                    fi_shown(file).text, u2f->line),
                       "'sudo facein setup' imports its keys; then take that line out by hand");
    }
}

static bool check_stack(void *context, const char *name, struct fi_fault *fault)
{
    struct survey *const survey = context;
    struct stack stack = {0};

    if (stack_load(&stack, name, fault)) {
        for (size_t i = 0; i < stack.count; i++)
            check_rule(survey->findings, &stack, &stack.rules[i]);
        check_other_service(survey, &stack, name);
    } else {
        finding_remedy(
            findings_add(survey->findings, (struct topic){SEVERITY_RISK, "unchecked", name},
                         "%s could not be checked: %s", fi_shown(name).text, fault->message),
            "mend what the message names, or check that service by hand");
    }
    stack_free(&stack);
    return true;
}

void check_stacks(struct findings *findings, const struct machine *machine)
{
    struct survey survey = {.findings = findings};
    struct fi_fault fault;

    (void)machine;
    if (!stack_each_name(check_stack, &survey, &fault))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "unchecked", "stacks"},
                                    "%s", fault.message),
                       "mend what the message names, and run the doctor again");
    if (survey.others[0] != '\0')
        finding_remedy(
            findings_add(findings, (struct topic){SEVERITY_NOTE, "other-passwords", NULL},
                         "these would also take a password, if they ever ask: %s", survey.others),
            "'sudo facein forget-password USER' leaves no password to take");
}
