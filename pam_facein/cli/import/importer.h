/* An import under way: takes the credentials that a format finds, one user after another. */
#ifndef FACEIN_CLI_IMPORT_IMPORTER_H
#define FACEIN_CLI_IMPORT_IMPORTER_H

#include "common/proof/challenge.h"
#include "pam_facein/cli/import/changes.h"
#include "pam_facein/cli/import/import.h"
#include "pam_facein/cli/import/source.h"

struct place {
    size_t line;
    size_t entry; /* counted from 1, or 0 for the whole line */
};

struct importer {
    const struct import_request *request;
    struct import_result *result;
    struct source source;
    struct changes changes;
    char user[FI_USER_MAX + 1]; /* the only one to import for, or empty */
    bool confined;              /* by where the file is, and not by choice */
    bool needs_proof;
    struct fi_key_id barred[FI_CREDENTIALS_MAX];
    size_t barred_count; /* if more than fit, every key is barred */

    /* What has been offered for the current user. */
    char current[FI_USER_MAX + 1];
    struct fi_credentials offered;
    struct place places[FI_CREDENTIALS_MAX];
    size_t users;
};

/* All of a user's credentials must be offered together. */
FI_CHECKED bool importer_offer(struct importer *importer, struct place place, const char *user,
                               struct fi_credential *credential, struct fi_fault *fault);
void importer_skip(struct importer *importer, struct place place, const char *reason);
/* sshd obeys a key's first line, so a later copy must not shed that line's restrictions. */
void importer_bar(struct importer *importer, const struct fi_key_id *id);
/* Merges what has been offered into the current user's file. */
FI_CHECKED bool importer_settle(struct importer *importer, struct fi_fault *fault);

#endif
