/* How a command has the key used: through the window if it runs, and else in its own way. */
#ifndef FACEIN_CLI_WINDOW_CLIENT_H
#define FACEIN_CLI_WINDOW_CLIENT_H

#include "common/channel/prover_call.h"

/*
 * In place of fi_prover_call. For a bound proof, the note is the server's name. For a secret, it
 * is the entry's name and then the command; the result's text is empty if that secret does not open
 * that entry. The window serves nothing else.
 */
FI_CHECKED bool window_or_terminal(const struct fi_request *request, const char *note,
                                   const struct fi_dialogue *at_terminal, struct fi_event *result,
                                   struct fi_fault *fault);
/* Its first half, which fails with FI_NO_WINDOW where the other is to follow. */
FI_CHECKED bool window_ask(const struct fi_request *request, const char *note,
                           const struct fi_dialogue *at_terminal, struct fi_event *result,
                           struct fi_fault *fault);

#endif
