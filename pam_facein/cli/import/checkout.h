/* A directory of users' files, such as a git checkout, as sync reads it. */
#ifndef FACEIN_CLI_IMPORT_CHECKOUT_H
#define FACEIN_CLI_IMPORT_CHECKOUT_H

#include <dirent.h>

#include "common/registry/registry_edit.h"
#include "common/registry/revoked.h"

struct checkout {
    const char *path;
    bool trusted; /* although users can write it */
    const struct fi_revoked *revoked;
    DIR *listing;
    int listing_error;
    size_t mistakes;
    bool quiet; /* on a second reading */
};

/* Set the first three members. Closing is safe after a failure too. */
FI_CHECKED bool checkout_open(struct checkout *checkout, struct fi_fault *fault);
void checkout_close(struct checkout *checkout);

/* The next user's name, in no order, or NULL. Then checkout_sound tells the end from a failure. */
const char *checkout_next(struct checkout *checkout);
bool checkout_has(const struct checkout *checkout, const char *user);
/* Gives the file as the registry would hold it. Each mistake is warned of and counted. */
bool checkout_read(struct checkout *checkout, const char *name, const char *user,
                   struct fi_user_file *file);
FI_CHECKED bool checkout_sound(const struct checkout *checkout, struct fi_fault *fault);

#endif
