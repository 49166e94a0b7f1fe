/* What an offered credential does to those that a user has. */
#ifndef FACEIN_CLI_IMPORT_MERGE_H
#define FACEIN_CLI_IMPORT_MERGE_H

#include "common/proof/credential.h"

enum merge_effect {
    MERGE_NOTHING,
    MERGE_ADD,
    MERGE_UPDATE
};

/*
 * Turns the credential into what would be stored. A key that the user has keeps its label and every
 * restriction; it can gain restrictions and a handle, and with correct_rp_id another RP ID.
 */
enum merge_effect merge_plan(const struct fi_credentials *stored, struct fi_credential *credential,
                             bool correct_rp_id);

#endif
