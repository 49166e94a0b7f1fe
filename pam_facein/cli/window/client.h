/* How a command has the key used: through the window if it runs, and else in its own way. */
#ifndef FACEIN_CLI_WINDOW_CLIENT_H
#define FACEIN_CLI_WINDOW_CLIENT_H

#include "common/channel/prover_call.h"

/*
 * In place of fi_prover_call. For a bound proof, the note is the server's name. For an operation
 * that signs here with no challenge, its first line is the question and the others are what is
 * approved. The window serves nothing else.
 */
FI_CHECKED bool window_or_terminal(const struct fi_request *request, const char *note,
                                   const struct fi_dialogue *at_terminal, struct fi_event *result,
                                   struct fi_fault *fault);
/* Its first half, which fails with FI_NO_WINDOW where the other is to follow. */
FI_CHECKED bool window_ask(const struct fi_request *request, const char *note,
                           const struct fi_dialogue *at_terminal, struct fi_event *result,
                           struct fi_fault *fault);

#endif
