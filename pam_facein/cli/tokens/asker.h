/* Which command a credential helper is working for. Any process can fake that. */
#ifndef FACEIN_CLI_TOKENS_ASKER_H
#define FACEIN_CLI_TOKENS_ASKER_H

#include "pam_facein/cli/sealed/store.h"

struct command_text {
    char text[256];
};

/*
 * A command, from its arguments with a NUL after each. It is logged, and may hold a password, so
 * most options' values and all past the third operand are left out.
 */
struct command_text asker_describe(struct fi_span arguments);
/* store_release, in the name of the git, aws or docker command that started us. */
FI_CHECKED bool asker_release(struct store *store, const char *name, struct secret *secret,
                              struct fi_fault *fault);

#endif
