#include "pam_facein/cli/stack/simulator.h"

#include <string.h>

#include "common/formats/pam_control.h"
#include "pam_facein/cli/stack/rule.h"

/* What libpam may have concluded so far, as a set. */
enum {
    UNDECIDED = 1,
    POSITIVE = 2,
    NEGATIVE = 4
};

/* In the order of the MAY_ bits. */
static const char *const result_names[] = {"success", "auth_err", "authinfo_unavail", "ignore",
                                           "module_unknown"};

/* Control only moves forward, so one pass carries every possibility to the end. */
struct paths {
    unsigned int before[STACK_RULES_MAX + 1];
};

struct forks {
    const struct stack_rule *rules[SIMULATOR_FORKS_MAX + 1];
    size_t count;
    unsigned int succeeding; /* a bit for each */
};

size_t simulator_next(const struct stack *stack, size_t index)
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

    fi_span_skip_caseless(&rest, "quiet ");
    const bool wanted = fi_span_skip_caseless(&rest, "service in ");
    if (!(wanted || fi_span_skip_caseless(&rest, "service notin ")) ||
        !fi_span_word(&rest, &list) || rest.length > 0)
        return MAY_DO_ANYTHING;
    while (list.length > 0) {
        fi_span_split(&list, ':', &name);
        listed = listed || fi_span_is_caseless(name, service);
    }
    return listed == wanted ? MAY_SUCCEED : MAY_REFUSE;
}

static unsigned int results_of(const struct stack *stack, const struct stack_rule *rule,
                               struct scenario scenario)
{
    if (rule->absent)
        return MAY_NOT_LOAD;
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

/* The same module with the same arguments gives the same result, wherever it stands. */
static size_t find_fork(const struct forks *forks, const struct stack_rule *rule)
{
    size_t i = 0;

    while (i < forks->count && (strcmp(forks->rules[i]->module, rule->module) != 0 ||
                                strcmp(forks->rules[i]->arguments, rule->arguments) != 0))
        i++;
    return i;
}

static bool steers(const struct stack_rule *rule)
{
    struct fi_span pairs = fi_control_pairs(rule->control);
    struct fi_span result;
    struct fi_action action;

    while (fi_control_next(&pairs, &result, &action)) {
        if (action.kind == FI_CONTROL_JUMP || action.kind == FI_CONTROL_DONE)
            return true;
    }
    return false;
}

static void add_forks(struct forks *forks, const struct stack *stack)
{
    for (size_t i = 0; i < stack->count && forks->count <= SIMULATOR_FORKS_MAX; i++) {
        const struct stack_rule *const rule = &stack->rules[i];

        if (steers(rule) && results_of(stack, rule, (struct scenario){0}) == MAY_DO_ANYTHING &&
            find_fork(forks, rule) == forks->count)
            forks->rules[forks->count++] = rule;
    }
}

static void take_action(struct paths *paths, const struct stack *stack, size_t index,
                        struct fi_action action, bool succeeded)
{
    const unsigned int state = paths->before[index];
    const unsigned int failed = state & NEGATIVE;
    const unsigned int verdict = state == failed ? 0U : succeeded ? POSITIVE : NEGATIVE;
    const size_t end = end_of_scope(stack, index);
    size_t next = index + 1;

    switch (action.kind) {
    case FI_CONTROL_BAD:
    case FI_CONTROL_DIE:
        paths->before[action.kind == FI_CONTROL_DIE ? end : next] |= NEGATIVE;
        break;
    case FI_CONTROL_OK:
    case FI_CONTROL_DONE:
        paths->before[action.kind == FI_CONTROL_DONE ? end : next] |= verdict;
        paths->before[next] |= failed;
        break;
    default:
        for (; action.jump > 0 && next < end; action.jump--)
            next = simulator_next(stack, next);
        /* libpam fails a jump past the end. */
        paths->before[next] |= action.jump > 0 ? NEGATIVE : state;
    }
}

static struct paths follow(const struct stack *stack, struct scenario scenario,
                           const struct forks *forks)
{
    struct paths paths = {{UNDECIDED}};

    for (size_t i = 0; i < stack->count; i++) {
        const struct stack_rule *const rule = &stack->rules[i];

        if (rule->kind == RULE_SUBSTACK || paths.before[i] == 0) {
            paths.before[i + 1] |= paths.before[i];
            continue;
        }
        const size_t fork = find_fork(forks, rule);
        unsigned int results = results_of(stack, rule, scenario);
        if (fork < forks->count)
            results = (forks->succeeding >> fork & 1U) != 0 ? MAY_SUCCEED : MAY_REFUSE;
        for (size_t bit = 0; bit < FI_COUNT(result_names); bit++) {
            if ((results >> bit & 1U) != 0)
                take_action(&paths, stack, i, fi_control_action(rule->control, result_names[bit]),
                            bit == 0);
        }
    }
    return paths;
}

static bool admits(const struct stack *stack, struct scenario scenario, const struct forks *forks)
{
    return (follow(stack, scenario, forks).before[stack->count] & POSITIVE) != 0;
}

bool simulator_can_admit(const struct stack *stack, struct scenario scenario)
{
    return admits(stack, scenario, &(struct forks){0});
}

bool simulator_has_too_many_forks(const struct stack *stack)
{
    struct forks forks = {0};

    add_forks(&forks, stack);
    return forks.count > SIMULATOR_FORKS_MAX;
}

bool simulator_admits_beyond(const struct stack *a, struct scenario in_a, const struct stack *b,
                             struct scenario in_b)
{
    struct forks forks = {0};

    add_forks(&forks, a);
    add_forks(&forks, b);
    if (forks.count > SIMULATOR_FORKS_MAX)
        return true;
    for (; forks.succeeding < 1U << forks.count; forks.succeeding++) {
        if (admits(a, in_a, &forks) && !admits(b, in_b, &forks))
            return true;
    }
    return false;
}

bool simulator_rule_can_bar(const struct stack *stack, const struct stack_rule *rule)
{
    const struct forks refusing = {.rules = {rule}, .count = 1};
    const struct forks succeeding = {.rules = {rule}, .count = 1, .succeeding = 1};

    return rule->kind != RULE_SUBSTACK && results_of(stack, rule, WITH_KEY) == MAY_DO_ANYTHING &&
           admits(stack, WITH_KEY, &refusing) != admits(stack, WITH_KEY, &succeeding);
}

void simulator_mark_reached(struct stack *stack)
{
    const struct scenario anything = {MAY_DO_ANYTHING, MAY_DO_ANYTHING, MAY_DO_ANYTHING};
    const struct paths paths = follow(stack, anything, &(struct forks){0});

    for (size_t i = 0; i < stack->count; i++)
        stack->rules[i].reached = paths.before[i] != 0;
}
