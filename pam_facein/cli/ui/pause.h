/* How long to leave a person in peace after a request that they saw and let fail. */
#ifndef FACEIN_CLI_UI_PAUSE_H
#define FACEIN_CLI_UI_PAUSE_H

#include "common/base/reason.h"

/* In milliseconds, given the failures in a row before this one, and the askpass or NULL. */
int64_t pause_after(uint32_t earlier, enum fi_reason outcome, const char *askpass);

#endif
