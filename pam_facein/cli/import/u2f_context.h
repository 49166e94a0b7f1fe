/* What an authfile does not record, taken from the command line and the machine's pam_u2f lines. */
#ifndef FACEIN_CLI_IMPORT_U2F_CONTEXT_H
#define FACEIN_CLI_IMPORT_U2F_CONTEXT_H

#include "pam_facein/cli/import/importer.h"
#include "pam_facein/cli/import/u2f_setup.h"

struct u2f_context {
    struct u2f_setup setup;
    struct u2f_setups machine;
    bool read_here; /* by some line of this machine's */
};

/* Combines the pam_u2f lines that read this source, or if none does, all of them. */
FI_CHECKED bool u2f_context_find(struct u2f_context *context, const struct importer *importer,
                                 struct fi_fault *fault);
/* Settles the RP IDs, and says where they came from. */
FI_CHECKED bool u2f_context_settle(struct u2f_context *context, const struct importer *importer,
                                   struct fi_fault *fault);
/*
 * Finds the user whose own authfile the source is, in which pam_u2f ignores the lines of others.
 * False for a central file.
 */
bool u2f_context_owner(const struct u2f_context *context, const struct importer *importer,
                       struct account *owner);

#endif
