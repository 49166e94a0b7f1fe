/* What 'facein enable' requires of a service before a phone may approve it. */
#ifndef FACEIN_CLI_ENABLE_WEB_SAFEGUARDS_H
#define FACEIN_CLI_ENABLE_WEB_SAFEGUARDS_H

#include "pam_facein/cli/enable/enable.h"
#include "pam_facein/cli/stack/plan.h"

/* Judges the files as the edits would leave them. A service without route web passes. */
FI_CHECKED bool web_safeguards_check(const struct stack_plan *plan,
                                     const struct fi_settings *settings, const struct edits *edits,
                                     const struct enable_request *request, struct fi_fault *fault);

#endif
