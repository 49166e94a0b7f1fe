/* Reading --routes, and saying what a choice of routes means for a service. */
#ifndef FACEIN_CLI_ENABLE_ROUTE_CHOICE_H
#define FACEIN_CLI_ENABLE_ROUTE_CHOICE_H

#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/stack/plan.h"

/* Gives the list as routes= takes it, or "" for the word "default". */
FI_CHECKED bool route_choice_read(struct routes_text *routes, const char *value,
                                  struct fi_fault *fault);
/* Names routes that are not the service's own, and warns of where they reach no key. */
void route_choice_describe(const struct stack_plan *plan, const struct fi_settings *settings);
/* A route that the service has now and would lose, or FI_ROUTE_NONE. */
enum fi_route route_choice_drops(const struct fi_service *service,
                                 const struct fi_settings *settings);

#endif
