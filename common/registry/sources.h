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

/* The costly steps, which a command that asks about many users does less often. */
struct fi_source_readers {
    bool (*run_command)(struct fi_file *output, const char *path, const char *user,
                        uint16_t seconds, struct fi_fault *fault);
    bool (*mark_revoked)(struct fi_credentials *list, struct fi_fault *fault);
};

FI_CHECKED bool fi_sources_load_with(const struct fi_source_readers *readers,
                                     struct fi_credentials *list,
                                     const struct fi_settings *settings, const char *user,
                                     struct fi_damage *damage, struct fi_fault *fault);

#endif
