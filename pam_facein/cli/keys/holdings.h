/* Every key that any service would take for an account, and where each is kept. */
#ifndef FACEIN_CLI_KEYS_HOLDINGS_H
#define FACEIN_CLI_KEYS_HOLDINGS_H

#include "common/settings/settings.h"
#include "pam_facein/cli/machine/roster.h"

/* Whether the name is its label, or 8 or more digits of its id. */
bool key_is_named(const struct fi_credential *credential, const char *name);

struct holding {
    struct fi_credential key;
    char registry[FI_PATH_SIZE];
    struct roster_name file;
};

/* Start from {0} and the global settings. */
struct holdings {
    const struct fi_settings *settings;
    struct roster_name user; /* as the module spells it */
    struct holding *items;
    size_t count;
    bool incomplete; /* some source could not be read */
};

/*
 * Replaces the items. They include those of a file under the name as it was typed, which an earlier
 * release may have written. A source that cannot be read is reported, and is no failure.
 */
FI_CHECKED bool holdings_load(struct holdings *holdings, const char *typed,
                              void (*report)(void *context, const char *message),
                              struct fi_fault *fault);
void holdings_free(struct holdings *holdings);
bool holdings_include_file(const struct holdings *holdings, const char *file);

enum removal {
    NOT_REMOVED,  /* the fault says why */
    REMOVED_HERE, /* a registry command, or a source that could not be read, may still give it */
    REMOVED_EVERYWHERE,
};

/* Takes the key's lines out of each file that has them. */
enum removal holdings_remove(const struct holdings *holdings, const struct fi_key_id *id,
                             struct fi_fault *fault);

#endif
