/*
 * Whose account a key was added to. The registry goes by name alone, so a new account with an old
 * name inherits the keys. These records are beside it, and no login reads them.
 */
#ifndef FACEIN_CLI_MACHINE_OWNERS_H
#define FACEIN_CLI_MACHINE_OWNERS_H

#include "common/proof/credential.h"

enum owner_change {
    OWNER_SAME,     /* as far as can be told */
    OWNER_DOUBTFUL, /* there is no record, and the home was made after the user's file changed */
    OWNER_CHANGED,  /* the user id or the home is not the recorded one */
};

/* A record that cannot be written only leaves less to tell by. */
void owner_record(const char *user, const struct fi_key_id *id);
enum owner_change owner_change(const char *registry, const char *user, const struct fi_key_id *id);

#endif
