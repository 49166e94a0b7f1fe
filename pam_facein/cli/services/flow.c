#include "pam_facein/cli/services/flow.h"

#include "pam_facein/cli/services/control.h"
#include "pam_facein/cli/services/rule.h"

/* What libpam may have concluded so far, as a set. */
enum {
    UNDECIDED = 1,
    POSITIVE = 2,
    NEGATIVE = 4
};

/* In the order of the MAY_ bits. */
static const char *const result_names[] = {"success", "auth_err", "authinfo_unavail", "ignore"};

/* Control only moves forward, so one pass carries every possibility to the end. */
struct flow {
    unsigned int before[STACK_RULES_MAX + 1];
};

size_t flow_next(const struct stack *stack, size_t index)
{
    const unsigned int depth = stack->rules[index].depth;

    do
        index++;
    while (index < stack->count && stack->rules[index].depth > depth);
    return index;
}

static size_t end_of_scope(const struct stack *stack, size_t index)
{
    const unsigned int depth = stack->rules[index].depth;

    while (index < stack->count && stack->rules[index].depth >= depth)
        index++;
    return index;
}

/* "pam_succeed_if.so service in A:B" is the one condition whose result is known beforehand. */
static unsigned int condition_results(const struct stack_rule *rule, const char *service)
{
    struct fi_span rest = fi_span_of(rule->arguments);
    struct fi_span list;
    struct fi_span name;
    bool listed = false;

    fi_span_skip(&rest, "quiet ");
    const bool wanted = fi_span_skip(&rest, "service in ");
    if (!(wanted || fi_span_skip(&rest, "service notin ")) || !fi_span_word(&rest, &list) ||
        rest.length > 0)
        return MAY_DO_ANYTHING;
    while (list.length > 0) {
        fi_span_split(&list, ':', &name);
        listed = listed || fi_span_is(name, service);
    }
    return listed == wanted ? MAY_SUCCEED : MAY_REFUSE;
}

static unsigned int results_of(const struct stack *stack, const struct stack_rule *rule,
                               struct scenario scenario)
{
    switch (rule->kind) {
    case RULE_FACEIN:
        return scenario.facein;
    case RULE_PASSWORD:
        return scenario.password;
    case RULE_U2F:
        return scenario.u2f;
    case RULE_PERMIT:
        return MAY_SUCCEED;
    case RULE_DENY:
    case RULE_ROOTOK:
    case RULE_OTHER_FACTOR:
        return MAY_FAIL;
    default:
        return rule_runs(rule, "pam_succeed_if.so") ? condition_results(rule, stack->service)
                                                    : MAY_DO_ANYTHING;
    }
}

static void take_action(struct flow *flow, const struct stack *stack, size_t index,
                        struct action action, bool succeeded)
{
    const unsigned int state = flow->before[index];
    const unsigned int failed = state & NEGATIVE;
    const unsigned int verdict = state == failed ? 0U : succeeded ? POSITIVE : NEGATIVE;
    const size_t end = end_of_scope(stack, index);
    size_t next = index + 1;

    switch (action.kind) {
    case ACTION_BAD:
    case ACTION_DIE:
        flow->before[action.kind == ACTION_DIE ? end : next] |= NEGATIVE;
        break;
    case ACTION_OK:
    case ACTION_DONE:
        flow->before[action.kind == ACTION_DONE ? end : next] |= verdict;
        flow->before[next] |= failed;
        break;
    default:
        for (; action.jump > 0 && next < end; action.jump--)
            next = flow_next(stack, next);
        /* libpam fails a jump past the end. */
        flow->before[next] |= action.jump > 0 ? NEGATIVE : state;
    }
}

static struct flow follow(const struct stack *stack, struct scenario scenario)
{
    struct flow flow = {{UNDECIDED}};

    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_rule *const rule = &stack->rules[i];

        if (rule->kind == RULE_SUBSTACK || flow.before[i] == 0) {
            flow.before[i + 1] |= flow.before[i];
            continue;
        }
        for (size_t bit = 0; bit < FI_COUNT(result_names); bit++) {
            if ((results_of(stack, rule, scenario) >> bit & 1U) != 0)
                take_action(&flow, stack, i, control_action(rule->control, result_names[bit]),
                            bit == 0);
        }
    }
    return flow;
}

bool flow_can_admit(const struct stack *stack, struct scenario scenario)
{
    return (follow(stack, scenario).before[stack->count] & POSITIVE) != 0;
}

void flow_mark_reached(struct stack *stack)
{
    const struct flow flow =
        follow(stack, (struct scenario){MAY_DO_ANYTHING, MAY_DO_ANYTHING, MAY_DO_ANYTHING});

    for (size_t i = 0; i < stack->count; i++)
        stack->rules[i].reached = flow.before[i] != 0;
}
