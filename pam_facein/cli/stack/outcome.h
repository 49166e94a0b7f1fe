/* The rewritten text is read back and followed, so a mistake in writing it is a refusal. */
#ifndef FACEIN_CLI_STACK_OUTCOME_H
#define FACEIN_CLI_STACK_OUTCOME_H

#include "pam_facein/cli/stack/plan.h"

/* Fails unless the key stands for the password and no more. Notes in the plan what else counts. */
FI_CHECKED bool outcome_check(struct stack_plan *plan, const struct stack *original,
                              const struct stack *planned, struct fi_fault *fault);
/* For a stack that takes only the key: fails if the change could shut its way in, or open one. */
FI_CHECKED bool outcome_needs_no_person(const struct stack_plan *plan, struct stack *live,
                                        const struct stack *planned, struct fi_fault *fault);
/* A rule after the key's success that could be satisfied by PAM_AUTHTOK, or NULL. */
const struct stack_rule *outcome_judge_after_key(const struct stack *stack);

#endif
