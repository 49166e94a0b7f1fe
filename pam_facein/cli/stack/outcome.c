#include "pam_facein/cli/stack/outcome.h"

#include <string.h>

#include "common/base/escape.h"
#include "common/formats/pam_control.h"
#include "pam_facein/cli/stack/rule.h"
#include "pam_facein/cli/stack/simulator.h"

#define ADMIT_OTHERWISE "admit without the key"

static bool is_key_only(const struct stack_plan *plan)
{
    return plan->mode.only || plan->no_password || plan->u2f_was_needed;
}

static bool suffices(const struct stack_rule *rule)
{
    const enum fi_action_kind success = fi_control_action(rule->control, "success").kind;
    return success == FI_CONTROL_DONE || success == FI_CONTROL_JUMP;
}

static bool is_required(const struct stack_rule *rule)
{
    const enum fi_action_kind failure = fi_control_action(rule->control, "auth_err").kind;
    return failure == FI_CONTROL_BAD || failure == FI_CONTROL_DIE;
}

static const struct stack_rule *find_rule(const struct stack *stack, enum rule_kind kind,
                                          bool (*matches)(const struct stack_rule *rule))
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_rule *const rule = &stack->rules[i];

        if (rule->reached && rule->kind == kind && matches(rule))
            return rule;
    }
    return NULL;
}

/* A module that is unknown to us and admits by itself may well take a password. */
static const struct stack_rule *other_way_in(const struct stack *stack)
{
    const struct stack_rule *const password = stack_find(stack, RULE_PASSWORD);
    return password != NULL ? password : find_rule(stack, RULE_UNKNOWN, suffices);
}

static const char *find_problem(const struct stack_plan *plan, const struct stack *original,
                                const struct stack *planned)
{
    if (simulator_has_too_many_forks(original))
        return "too many of its rules jump on a condition";
    if (stack_find(planned, RULE_FACEIN) == NULL || !simulator_can_admit(planned, WITH_KEY))
        return "the key would not admit";
    if (simulator_admits_beyond(planned, WITH_NOTHING, original, WITH_NOTHING))
        return "it could admit with neither key nor password";
    if (simulator_admits_beyond(planned, WITH_KEY, original, WITH_PASSWORD_AND_U2F))
        return "the key would admit users whom a password does not";
    if (is_key_only(plan) &&
        simulator_admits_beyond(original, WITH_PASSWORD_AND_U2F, planned, WITH_KEY))
        return "some users would be led past the key, and have no way in";
    if (!is_key_only(plan) &&
        (simulator_admits_beyond(original, WITH_PASSWORD, planned, WITH_PASSWORD) ||
         simulator_admits_beyond(planned, WITH_PASSWORD, original, WITH_PASSWORD)))
        return "the password would no longer work as it did";
    if (plan->mode.replace_u2f && stack_find(planned, RULE_U2F) != NULL)
        return "pam_u2f is out of reach in a substack";
    return NULL;
}

/* These pick nobody out, or only after failed attempts; pam_nologin is an account rule too. */
static bool is_routine(const struct stack_rule *rule)
{
    static const char *const modules[] = {"pam_cap.so",      "pam_env.so",   "pam_faildelay.so",
                                          "pam_faillock.so", "pam_group.so", "pam_nologin.so",
                                          "pam_tally2.so",   "pam_warn.so"};

    for (size_t i = 0; i < FI_COUNT(modules); i++) {
        if (rule_runs(rule, modules[i]))
            return true;
    }
    return false;
}

static void note_barring_rule(struct stack_plan *plan, const struct stack *planned)
{
    for (size_t i = 0; i < planned->count && plan->barring_module[0] == '\0'; i++) {
        const struct stack_rule *const rule = &planned->rules[i];

        if (!is_routine(rule) && simulator_rule_can_bar(planned, rule))
            fi_append(plan->barring_module, sizeof plan->barring_module, "%s", rule->module);
    }
}

static void note_other_rules(struct stack_plan *plan, const struct stack *planned)
{
    const struct stack_rule *const untested = find_rule(planned, RULE_UNKNOWN, is_required);

    if (simulator_can_admit(planned, WITH_NOTHING) ||
        find_rule(planned, RULE_OTHER_FACTOR, suffices) != NULL)
        plan->admits_otherwise = true;
    if (untested != NULL && plan->untested_module[0] == '\0')
        fi_append(plan->untested_module, sizeof plan->untested_module, "%s", untested->module);
}

bool outcome_check(struct stack_plan *plan, const struct stack *original,
                   const struct stack *planned, struct fi_fault *fault)
{
    const struct stack_rule *const other = is_key_only(plan) ? other_way_in(planned) : NULL;

    if (other != NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s could still admit to %s without the key; remove it from the stack",
                        fi_shown(other->module).text, planned->service);
    note_other_rules(plan, planned);
    note_barring_rule(plan, planned);
    const char *const problem = find_problem(plan, original, planned);
    return problem == NULL || fi_failf(fault, FI_BAD_INPUT,
                                       "cannot analyse the stack for %s: %s; add FaceIn by hand as "
                                       "pam_facein(8) shows",
                                       planned->service, problem);
}

/* Controls are compared by what they do, since jumps are recounted. */
static bool holds_the_like(const struct stack *stack, const struct stack_rule *rule)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_rule *const own = &stack->rules[i];

        if (own->reached && strcmp(own->module, rule->module) == 0 &&
            strcmp(own->arguments, rule->arguments) == 0 && is_required(own) == is_required(rule) &&
            suffices(own) == suffices(rule))
            return true;
    }
    return false;
}

/* The simulator can only guess what these kinds of module will say. */
static const char *risk_of(const struct stack_rule *rule)
{
    const bool is_factor = rule->kind == RULE_U2F || rule->kind == RULE_OTHER_FACTOR;

    if ((is_factor || rule->kind == RULE_UNKNOWN) && is_required(rule))
        return "require a module that may need the password or another device";
    return (is_factor || rule->kind == RULE_ROOTOK) && suffices(rule) ? ADMIT_OTHERWISE : NULL;
}

static const char *new_risk(const struct stack *live, const struct stack *planned)
{
    for (size_t i = 0; i < planned->count; i++) {
        const struct stack_rule *const rule = &planned->rules[i];

        if (rule->reached && risk_of(rule) != NULL && !holds_the_like(live, rule))
            return risk_of(rule);
    }
    return simulator_admits_beyond(planned, WITH_NOTHING, live, WITH_NOTHING) ? ADMIT_OTHERWISE
                                                                              : NULL;
}

bool outcome_needs_no_person(const struct stack_plan *plan, struct stack *live,
                             const struct stack *planned, struct fi_fault *fault)
{
    const char *const only = plan->mode.only ? " --only" : "";

    if (stack_find(live, RULE_PASSWORD) != NULL && stack_find(planned, RULE_PASSWORD) == NULL)
        return fi_failf(fault, FI_REFUSED,
                        "%s takes a password again, which may be somebody's way back in; to "
                        "remove that, run 'facein enable %s%s'",
                        planned->service, plan->service->name, only);
    const char *const risk = is_key_only(plan) ? new_risk(live, planned) : NULL;
    if (risk == NULL)
        return true;
    /* A stack that denies everyone for want of a module has nothing to lose. */
    for (size_t i = 0; i < live->count; i++)
        live->rules[i].absent = !module_present(live->rules[i].module);
    return !simulator_can_admit(live, WITH_KEY) ||
           fi_failf(fault, FI_REFUSED,
                    "%s takes only a key, and the new rules would %s; to see them and decide, run "
                    "'facein enable %s%s'",
                    planned->service, risk, plan->service->name, only);
}
