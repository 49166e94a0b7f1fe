/* Whom a command is to run as, going by the challenge alone. */
#ifndef FACEIN_CLI_WINDOW_TARGET_H
#define FACEIN_CLI_WINDOW_TARGET_H

#include "common/base/escape.h"
#include "common/proof/challenge.h"

/* Root, if the options name nobody or are not understood. */
struct fi_shown target_of(const struct fi_challenge *challenge);

#endif
