/* Reading many users' credentials. */
#ifndef FACEIN_CLI_KEYS_REGISTRY_WALK_H
#define FACEIN_CLI_KEYS_REGISTRY_WALK_H

#include "common/settings/settings.h"

struct registry_walk {
    /* Gets each user who has credentials, revoked and expired ones included and marked. */
    void (*visit)(void *context, const char *user, const struct fi_credentials *credentials);
    void *context;
    /* Damaged lines and unreadable files. Each is warned of, and hides nobody else's keys. */
    size_t problems;
    bool outage; /* the registry command was asked, and failed */
};

/*
 * Visits the account that a name means, with the keys that a login would see. With NULL, visits
 * every file of this host's registry in order.
 */
FI_CHECKED bool registry_walk(struct registry_walk *walk, const struct fi_settings *settings,
                              const char *user, struct fi_fault *fault);

#endif
