/* What a service would lose if it were enabled again with other options. */
#ifndef FACEIN_CLI_ENABLE_WEAKENING_H
#define FACEIN_CLI_ENABLE_WEAKENING_H

#include "pam_facein/cli/stack/plan.h"

bool weakening_restores_password(const struct stack_plan *plan);
/* Warns of each protection that the service has now, and would not have under the new settings. */
void weakening_report(const struct stack_plan *plan, const struct fi_settings *settings,
                      bool keep_sudo_cache);

#endif
