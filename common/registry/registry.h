/* The registry: one file of credential lines for each user; see facein-registry(5). */
#ifndef FACEIN_REGISTRY_REGISTRY_H
#define FACEIN_REGISTRY_REGISTRY_H

#include "common/formats/credential_line.h"
#include "common/registry/revoked.h"
#include "common/system/trusted_file.h"

/* The directory, opened, and the revoked list, read: once for any number of users. */
struct fi_registry {
    struct fi_directory directory;
    struct fi_revoked revoked;
};

struct fi_user_file {
    struct fi_file file;
    struct fi_credentials credentials; /* expired and revoked ones included and marked */
};

/* Whether a user name can name a file in the registry, and no other file. */
FI_CHECKED bool fi_registry_name_valid(const char *user, struct fi_fault *fault);

/* Closing and freeing are safe after a failure too. */
FI_CHECKED bool fi_registry_open(struct fi_registry *registry, const char *directory,
                                 enum fi_if_absent if_absent, struct fi_fault *fault);
void fi_registry_close(struct fi_registry *registry);
/* The user provably has no credential here only if this succeeds with none, and notes no damage. */
FI_CHECKED bool fi_registry_read(const struct fi_registry *registry, const char *user,
                                 struct fi_user_file *out, struct fi_damage *damage,
                                 struct fi_fault *fault);
void fi_user_file_free(struct fi_user_file *user_file);

/* Replaces the list by the credentials of one user's file alone. What a login would see is in
 * sources.h. */
FI_CHECKED bool fi_registry_load(struct fi_credentials *list, const char *directory,
                                 const char *user, struct fi_damage *damage,
                                 struct fi_fault *fault);
/* The same, for a caller that applies the revoked list itself. */
FI_CHECKED bool fi_registry_load_unmarked(struct fi_credentials *list, const char *directory,
                                          const char *user, struct fi_damage *damage,
                                          struct fi_fault *fault);
/* Why no credential of a loaded list counts on a route. Always returns false. */
bool fi_registry_explain(const struct fi_credentials *list, const struct fi_damage *damage,
                         struct fi_fault *fault);

#endif
