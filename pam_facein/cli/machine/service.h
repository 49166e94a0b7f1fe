/* Services as a person names them, and whether this machine has them. */
#ifndef FACEIN_CLI_MACHINE_SERVICE_H
#define FACEIN_CLI_MACHINE_SERVICE_H

#include "common/settings/service.h"

/* The known services, then the unlisted ones that hold a block or have been named; then NULL. */
const struct fi_service *service_at(size_t index);
/*
 * Finds a known service by its own name or that of one of its stacks, or else any that has a PAM
 * file. Fails with the nearest name.
 */
FI_CHECKED bool service_named(const struct fi_service **service, const char *name,
                              struct fi_fault *fault);
/* Adds a service to a list with room for FI_SERVICES_MAX, unless it is there. */
FI_CHECKED bool service_list_add(const struct fi_service **list, size_t *count, const char *name,
                                 struct fi_fault *fault);
/* Whether service_at() gives a service with this stack. */
bool service_is_listed(const char *stack);
/* Whether the name is one that distributions give to a file for others to include. */
bool service_is_shared_file(const char *stack);
bool service_installed(const struct fi_service *service);

#endif
