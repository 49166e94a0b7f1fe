/* Asking the person who ran the command. Standard input and output are left to the data. */
#ifndef FACEIN_CLI_UI_TERMINAL_H
#define FACEIN_CLI_UI_TERMINAL_H

#include "common/base/reason.h"
#include "common/base/text.h"

bool terminal_present(void);
/* Reads a line from the terminal. One that does not fit is cut to size - 1 bytes. */
FI_CHECKED bool terminal_read(const char *prompt, bool echo, char *reply, size_t size,
                              struct fi_fault *fault);
/* Adds "[Y/n]" or "[y/N]". With no terminal, or at its end of input, the answer is no. */
bool terminal_confirm(const char *question, bool by_default);
/* From the terminal without echo, or with none through SSH_ASKPASS. */
FI_CHECKED bool terminal_secret(const char *prompt, char *reply, size_t size,
                                struct fi_fault *fault);

#endif
