/* One credential of a pam_u2f authfile: "HANDLE,KEY,TYPE,ATTRIBUTES", or the old "HANDLE,KEY". */
#ifndef FACEIN_CLI_IMPORT_U2F_ENTRY_H
#define FACEIN_CLI_IMPORT_U2F_ENTRY_H

#include "pam_facein/cli/import/u2f_setup.h"

/* Takes the next field, trimmed. Empty ones collapse, as they do for pam_u2f. */
bool u2f_field(struct fi_span *rest, char separator, struct fi_span *field);
/* Whether it has the two fields without which pam_u2f gives up on the user. */
bool u2f_entry_whole(struct fi_span entry);
FI_CHECKED bool u2f_entry_parse(struct fi_credential *credential, struct fi_span entry,
                                const struct u2f_setup *setup, struct fi_fault *fault);

#endif
