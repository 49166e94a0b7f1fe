#include "common/sources.h"

#include "common/registry.h"

bool fi_sources_load(struct fi_credentials *list, const struct fi_settings *settings,
                     const char *user, struct fi_damage *damage, struct fi_fault *fault)
{
    return fi_registry_load(list, settings->registry, user, damage, fault);
}
