/* The list of revoked key ids, which overrides every source of credentials. */
#ifndef FACEIN_REGISTRY_REVOKED_H
#define FACEIN_REGISTRY_REVOKED_H

#include "common/registry/revoked_scan.h"

/* Sets each credential's revoked field from the file, in one pass that keeps nothing. */
FI_CHECKED bool fi_revoked_apply(struct fi_credentials *credentials, struct fi_fault *fault);

/* The whole list in memory, for commands that ask about many users. */
struct fi_revoked {
    struct fi_key_id *ids; /* sorted */
    size_t count;
};

/* A damaged line is a failure, since it could have named any key. */
FI_CHECKED bool fi_revoked_parse(struct fi_revoked *revoked, struct fi_span text,
                                 struct fi_fault *fault);
FI_CHECKED bool fi_revoked_load(struct fi_revoked *revoked, struct fi_fault *fault);
bool fi_revoked_has(const struct fi_revoked *revoked, const struct fi_key_id *id);
void fi_revoked_free(struct fi_revoked *revoked);
/* Sets each credential's revoked field. */
void fi_revoked_mark(const struct fi_revoked *revoked, struct fi_credentials *credentials);

#endif
