/* Services as a person names them, and whether this machine has them. */
#ifndef FACEIN_CLI_MACHINE_SERVICE_H
#define FACEIN_CLI_MACHINE_SERVICE_H

#include "common/settings/service.h"

/* Finds a service by its own name or that of one of its stacks. Fails with the nearest name. */
FI_CHECKED bool service_named(const struct service **service, const char *name,
                              struct fi_fault *fault);
/* Adds a service to a list with room for SERVICES_MAX, unless it is there. */
FI_CHECKED bool service_list_add(const struct service **list, size_t *count, const char *name,
                                 struct fi_fault *fault);
bool service_installed(const struct service *service);

#endif
