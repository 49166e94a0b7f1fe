/* Asking and telling on the terminal. Standard input and output are left to the data. */
#ifndef FACEIN_CLI_UI_TERMINAL_H
#define FACEIN_CLI_UI_TERMINAL_H

#include "pam_facein/cli/ui/question.h"

bool terminal_present(void);
/* Writes a line to the terminal, or to stderr if there is none. */
void terminal_tell(const char *text);
/* A server's question is put only while we are in the foreground. */
FI_CHECKED bool terminal_ask(const struct question *question, struct fi_fault *fault);
/* Puts a question of our own. */
FI_CHECKED bool terminal_read(const char *prompt, bool echo, char *reply, size_t size,
                              struct fi_fault *fault);
/* Adds "[Y/n]" or "[y/N]". With no terminal, or at its end of input, the answer is no. */
bool terminal_confirm(const char *question, bool by_default);

#endif
