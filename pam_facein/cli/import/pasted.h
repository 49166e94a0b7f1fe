/* Undoing what chat, mail, word processors and terminals do to a line on its way here. */
#ifndef FACEIN_CLI_IMPORT_PASTED_H
#define FACEIN_CLI_IMPORT_PASTED_H

#include "common/formats/credential_line.h"

/* The line without a prompt sign or a mail's "> " before it, or quotes or backticks around it. */
struct fi_span pasted_unwrap(struct fi_span line);
/* Whether it only opens or closes a Markdown code block. */
bool pasted_is_fence(struct fi_span line);

/* As fi_credential_parse, also where a value has become a link or has other quotes than ours. */
FI_CHECKED bool pasted_parse(struct fi_credential *credential, struct fi_span line,
                             struct fi_fault *fault);
/* Whether the RP ID shows signs of such a journey, so that no key will know it. */
bool pasted_rp_id_is_mangled(const char *rp_id);

#endif
