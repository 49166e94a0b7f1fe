/* Asking through a program that behaves as ssh-askpass does. */
#ifndef FACEIN_CLI_UI_ASKPASS_H
#define FACEIN_CLI_UI_ASKPASS_H

#include "pam_facein/cli/ui/question.h"

FI_CHECKED bool askpass_ask(const struct question *question, struct fi_fault *fault);

#endif
