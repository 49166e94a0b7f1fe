/* Following every path that libpam could take through a stack, without running any module. */
#ifndef FACEIN_CLI_SERVICES_FLOW_H
#define FACEIN_CLI_SERVICES_FLOW_H

#include "pam_facein/cli/services/stack.h"

/* A set of results that a module may give. */
enum {
    MAY_SUCCEED = 1,
    MAY_REFUSE = 2,
    MAY_BE_ABSENT = 4,
    MAY_IGNORE = 8,
    MAY_FAIL = MAY_REFUSE | MAY_BE_ABSENT,
    MAY_DO_ANYTHING = MAY_SUCCEED | MAY_FAIL | MAY_IGNORE,
};

/* Checks and unknown modules may do anything; pam_rootok and other factors fail. */
struct scenario {
    unsigned int facein;
    unsigned int password;
    unsigned int u2f;
};

bool flow_can_admit(const struct stack *stack, struct scenario scenario);
void flow_mark_reached(struct stack *stack);
/* The index of the rule after this one and, if it is a substack, after all that it holds. */
size_t flow_next(const struct stack *stack, size_t index);

#endif
