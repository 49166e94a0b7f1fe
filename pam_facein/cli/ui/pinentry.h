/* Asking through GnuPG's pinentry, which speaks the line-based Assuan protocol. */
#ifndef FACEIN_CLI_UI_PINENTRY_H
#define FACEIN_CLI_UI_PINENTRY_H

#include "pam_facein/cli/ui/question.h"

/* Fails with FI_CONVERSATION_FAILED if there is no pinentry that can show a window. */
FI_CHECKED bool pinentry_ask(const struct question *question, struct fi_fault *fault);

#endif
