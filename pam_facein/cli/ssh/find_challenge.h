/* Finding a challenge in a prompt or in pasted text. */
#ifndef FACEIN_CLI_SSH_FIND_CHALLENGE_H
#define FACEIN_CLI_SSH_FIND_CHALLENGE_H

#include "common/base/text.h"

/* Returns the last challenge in the text, or an empty span. */
struct fi_span remote_find_challenge(struct fi_span text);

#endif
