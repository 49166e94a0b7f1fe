/* The one way to ask for a PIN or for consent: on the terminal, by askpass or by pinentry. */
#ifndef FACEIN_CLI_UI_ASK_H
#define FACEIN_CLI_UI_ASK_H

#include "pam_facein/cli/ui/question.h"

/* A no fails with FI_REFUSED, and having nowhere to ask with FI_CONVERSATION_FAILED. */
FI_CHECKED bool ask(const struct question *question, struct fi_fault *fault);
/* The same, but never on a terminal. */
FI_CHECKED bool ask_on_desktop(const struct question *question, struct fi_fault *fault);
/* Asks a command's own question, whose reply is not shown. */
FI_CHECKED bool ask_secret(const char *prompt, char *reply, size_t size, struct fi_fault *fault);

/* Whether the environment names a display on which a window could open. */
bool desktop_present(void);
/* An environment variable's value; NULL if it is unset or empty. */
const char *environment_value(const char *name);

#endif
