/* Whether a service can be enabled in the way asked for, and how a person then uses it. */
#ifndef FACEIN_CLI_ENABLE_SUITABILITY_H
#define FACEIN_CLI_ENABLE_SUITABILITY_H

#include "pam_facein/cli/stack/plan.h"

/* Reads the value of --prompts. */
FI_CHECKED bool mode_set_prompts(struct service_mode *mode, const char *value,
                                 struct fi_fault *fault);
/* Also carries a recorded --prompts over into the plan's mode. */
FI_CHECKED bool service_suits(struct stack_plan *plan, const struct marks *recorded, bool force,
                              struct fi_fault *fault);
/* Prints what to type where the program itself does not say. */
void service_print_usage(const struct stack_plan *plan, const struct fi_settings *settings);

#endif
