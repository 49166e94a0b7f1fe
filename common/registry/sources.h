/* What keys a user has: the one answer, for the module and for every command. */
#ifndef FACEIN_REGISTRY_SOURCES_H
#define FACEIN_REGISTRY_SOURCES_H

#include "common/settings/settings.h"

/*
 * As fi_registry_load, from each source that the settings name, local credentials first. A failed
 * registry command adds nothing and is noted as damage, so that the local ones still count.
 */
FI_CHECKED bool fi_sources_load(struct fi_credentials *list, const struct fi_settings *settings,
                                const char *user, struct fi_damage *damage, struct fi_fault *fault);

#endif
