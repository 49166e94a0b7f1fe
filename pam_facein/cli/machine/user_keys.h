/*
 * The module's answer to what keys a user has, for a command that may ask about many users, or
 * about one many times. The revoked list is read again only when it has changed. The registry
 * command runs at most once an account, and not at all once it has failed.
 */
#ifndef FACEIN_CLI_MACHINE_USER_KEYS_H
#define FACEIN_CLI_MACHINE_USER_KEYS_H

#include "common/settings/settings.h"

/* As fi_sources_load. */
FI_CHECKED bool user_keys_load(struct fi_credentials *list, const struct fi_settings *settings,
                               const char *user, struct fi_damage *damage, struct fi_fault *fault);
/* The same without the registry command. */
FI_CHECKED bool user_keys_load_local(struct fi_credentials *list, const char *registry,
                                     const char *user, struct fi_damage *damage,
                                     struct fi_fault *fault);
/* The same, except that a revoked list that cannot be read marks no key and is no failure. */
FI_CHECKED bool user_keys_load_to_revoke(struct fi_credentials *list,
                                         const struct fi_settings *settings, const char *user,
                                         struct fi_damage *damage, struct fi_fault *fault);
/* Why the registry command is no longer asked, or NULL. */
const struct fi_fault *user_keys_outage(const struct fi_settings *settings);

#endif
