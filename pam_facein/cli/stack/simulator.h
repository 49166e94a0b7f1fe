/* Following every path that libpam could take through a stack, without running any module. */
#ifndef FACEIN_CLI_STACK_SIMULATOR_H
#define FACEIN_CLI_STACK_SIMULATOR_H

#include "pam_facein/cli/stack/stack.h"

/* A set of results that a module may give. */
enum {
    MAY_SUCCEED = 1,
    MAY_REFUSE = 2,
    MAY_BE_ABSENT = 4,
    MAY_IGNORE = 8,
    MAY_NOT_LOAD = 16,
    MAY_FAIL = MAY_REFUSE | MAY_BE_ABSENT,
    MAY_DO_ANYTHING = MAY_SUCCEED | MAY_FAIL | MAY_IGNORE,
};

/* Checks and unknown modules may do anything; pam_rootok and other factors fail. */
struct scenario {
    unsigned int facein;
    unsigned int password;
    unsigned int u2f;
};

#define WITH_NOTHING ((struct scenario){MAY_FAIL | MAY_IGNORE, MAY_FAIL, MAY_FAIL})
#define WITH_KEY ((struct scenario){MAY_SUCCEED, MAY_FAIL, MAY_DO_ANYTHING})
#define WITH_PASSWORD ((struct scenario){MAY_FAIL, MAY_SUCCEED, MAY_FAIL})
#define WITH_U2F ((struct scenario){MAY_FAIL, MAY_FAIL, MAY_SUCCEED})
#define WITH_PASSWORD_AND_U2F ((struct scenario){MAY_FAIL, MAY_SUCCEED, MAY_DO_ANYTHING})

bool simulator_can_admit(const struct stack *stack, struct scenario scenario);

/*
 * A fork is a check that steers, such as pam_succeed_if on a group. One that lets some users in
 * must not hide what a change does to the others, so stacks are compared fork by fork.
 */
#define SIMULATOR_FORKS_MAX 10
bool simulator_has_too_many_forks(const struct stack *stack);
/* Whether, for some outcome of the forks, a admits and b cannot. True if there are too many. */
bool simulator_admits_beyond(const struct stack *a, struct scenario in_a, const struct stack *b,
                             struct scenario in_b);
/* Whether the rule is a check whose answer alone can shut out somebody with the key. */
bool simulator_rule_can_bar(const struct stack *stack, const struct stack_rule *rule);

void simulator_mark_reached(struct stack *stack);
/* The index of the rule after this one and, if it is a substack, after all that it holds. */
size_t simulator_next(const struct stack *stack, size_t index);

#endif
