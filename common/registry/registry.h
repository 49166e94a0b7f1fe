/* The registry: one file of credential lines for each user; see facein-registry(5). */
#ifndef FACEIN_REGISTRY_REGISTRY_H
#define FACEIN_REGISTRY_REGISTRY_H

#include "common/formats/credential_line.h"

/* Whether a user name can name a file in the registry, and no other file. */
FI_CHECKED bool fi_registry_name_valid(const char *user, struct fi_fault *fault);

/*
 * Adds the user's credentials to the list, expired and revoked ones included and marked. The user
 * provably has none only if this succeeds with nothing added and no damage noted.
 */
FI_CHECKED bool fi_registry_load(struct fi_credentials *list, const char *directory,
                                 const char *user, struct fi_damage *damage,
                                 struct fi_fault *fault);
/* Why no credential of a loaded list counts on a route. Always returns false. */
bool fi_registry_explain(const struct fi_credentials *list, const struct fi_damage *damage,
                         struct fi_fault *fault);

/*
 * Edits keep every other byte of the file, damaged lines and comments included.
 *
 * Adding refuses a revoked key (FI_REVOKED) and one that the user has (FI_ALREADY_ENROLLED). If the
 * label is taken, the credential gets the same with a number.
 */
FI_CHECKED bool fi_registry_add(const char *directory, const char *user,
                                struct fi_credential *credential, struct fi_fault *fault);
FI_CHECKED bool fi_registry_remove(const char *directory, const char *user,
                                   const struct fi_key_id *id, struct fi_fault *fault);

/* Numbers the label, "key" as "key-2", until no credential of the list has it. */
void fi_credential_unique_label(struct fi_credential *credential,
                                const struct fi_credentials *list);

#endif
