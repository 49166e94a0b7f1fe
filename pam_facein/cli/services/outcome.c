#include "pam_facein/cli/services/outcome.h"

#include <string.h>

#include "common/escape.h"
#include "pam_facein/cli/services/control.h"
#include "pam_facein/cli/services/flow.h"
#include "pam_facein/cli/services/rule.h"

static bool is_key_only(const struct stack_plan *plan)
{
    return plan->mode.only || plan->no_password || plan->u2f_was_needed;
}

static bool suffices(const struct stack_rule *rule)
{
    const enum action_kind success = control_action(rule->control, "success").kind;
    return success == ACTION_DONE || success == ACTION_JUMP;
}

static bool is_required(const struct stack_rule *rule)
{
    const enum action_kind failure = control_action(rule->control, "auth_err").kind;
    return failure == ACTION_BAD || failure == ACTION_DIE;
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
    if (flow_has_too_many_forks(original))
        return "too many of its rules jump on a condition";
    if (stack_find(planned, RULE_FACEIN) == NULL || !flow_can_admit(planned, WITH_KEY))
        return "the key would not admit";
    if (flow_admits_beyond(planned, WITH_NOTHING, original, WITH_NOTHING))
        return "it could admit with neither key nor password";
    if (flow_admits_beyond(planned, WITH_KEY, original, WITH_PASSWORD_AND_U2F))
        return "the key would admit users whom a password does not";
    if (is_key_only(plan) && flow_admits_beyond(original, WITH_PASSWORD_AND_U2F, planned, WITH_KEY))
        return "some users would be led past the key, and have no way in";
    if (!is_key_only(plan) &&
        (flow_admits_beyond(original, WITH_PASSWORD, planned, WITH_PASSWORD) ||
         flow_admits_beyond(planned, WITH_PASSWORD, original, WITH_PASSWORD)))
        return "the password would no longer work as it did";
    if (plan->mode.replace_u2f && stack_find(planned, RULE_U2F) != NULL)
        return "pam_u2f is out of reach in a substack";
    return NULL;
}

static void note_other_rules(struct stack_plan *plan, const struct stack *planned)
{
    const struct stack_rule *const untested = find_rule(planned, RULE_UNKNOWN, is_required);

    if (flow_can_admit(planned, WITH_NOTHING) ||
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
    const char *const problem = find_problem(plan, original, planned);
    return problem == NULL || fi_failf(fault, FI_BAD_INPUT,
                                       "cannot analyse the stack for %s: %s; add FaceIn by hand as "
                                       "pam_facein(8) shows",
                                       planned->service, problem);
}

static bool runs(const struct stack *stack, const char *module)
{
    for (size_t i = 0; i < stack->count; i++) {
        if (stack->rules[i].reached && strcmp(stack->rules[i].module, module) == 0)
            return true;
    }
    return false;
}

static bool lacks_a_required_module(const struct stack *stack)
{
    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_rule *const rule = &stack->rules[i];

        if (rule->reached && rule->kind != RULE_SUBSTACK && is_required(rule) &&
            !module_present(rule->module))
            return true;
    }
    return false;
}

static const char *new_risk(const struct stack *live, const struct stack *planned)
{
    for (size_t i = 0; i < planned->count; i++) {
        const struct stack_rule *const rule = &planned->rules[i];

        if (!rule->reached || runs(live, rule->module))
            continue;
        if (rule->kind == RULE_UNKNOWN && is_required(rule))
            return "require a module that may need the password";
        if (rule->kind == RULE_OTHER_FACTOR && suffices(rule))
            return "admit by a fingerprint or a card";
    }
    return flow_admits_beyond(planned, WITH_NOTHING, live, WITH_NOTHING)
               ? "admit some users with no key"
               : NULL;
}

bool outcome_needs_no_person(const struct stack_plan *plan, const struct stack *live,
                             const struct stack *planned, struct fi_fault *fault)
{
    const char *const name = plan->service->name;
    /* A stack that denies everyone has nothing to lose. */
    const bool at_stake =
        plan->mode.only && stack_find(live, RULE_FACEIN) != NULL && !lacks_a_required_module(live);
    const char *const risk = at_stake ? new_risk(live, planned) : NULL;

    if (stack_find(live, RULE_PASSWORD) != NULL && stack_find(planned, RULE_PASSWORD) == NULL)
        return fi_failf(fault, FI_REFUSED,
                        "%s takes a password again, which may be somebody's way back in; to "
                        "remove that, run 'facein enable %s%s'",
                        planned->service, name, plan->mode.only ? " --only" : "");
    return risk == NULL ||
           fi_failf(fault, FI_REFUSED,
                    "%s takes only a key, and the new rules would %s; to see them and decide, run "
                    "'facein enable %s --only'",
                    planned->service, risk, name);
}
