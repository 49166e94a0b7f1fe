/* One user's registry file while credentials are merged into it. Every other byte is kept. */
#ifndef FACEIN_CLI_IMPORT_USER_FILE_H
#define FACEIN_CLI_IMPORT_USER_FILE_H

#include "common/proof/credential.h"
#include "common/system/trusted_file.h"

struct user_file {
    struct fi_file file;
    struct fi_credentials credentials;
    bool changed;
};

enum merge_effect {
    MERGE_NOTHING,
    MERGE_ADD,
    MERGE_UPDATE
};

/* Start from {0}. Freeing is safe after a failure too. */
FI_CHECKED bool user_file_read(struct user_file *user_file, const struct fi_directory *registry,
                               const char *user, struct fi_fault *fault);
void user_file_free(struct user_file *user_file);

/*
 * Turns the credential into what would be stored. A key that the user has keeps its label and every
 * restriction; it can gain restrictions and a handle, and with correct_rp_id another RP ID.
 */
enum merge_effect user_file_plan(const struct user_file *user_file,
                                 struct fi_credential *credential, bool correct_rp_id);
/* Stores a planned credential. A full file or a repeated key is FI_BAD_INPUT; nothing changes. */
FI_CHECKED bool user_file_put(struct user_file *user_file, const struct fi_credential *credential,
                              struct fi_fault *fault);

#endif
