/* Running one of the system's own programs and reading what it says. */
#ifndef FACEIN_CLI_SERVICES_PROGRAM_H
#define FACEIN_CLI_SERVICES_PROGRAM_H

#include "common/trusted_file.h"

/* Looks in the system's directories, never in PATH. */
bool program_locate(struct fi_path *path, const char *name);

/*
 * Runs arguments[0], found as above, with no shell, input or environment, and under a deadline.
 * Output gets stdout and stderr together, whatever the result, and may be NULL. Any exit status
 * but 0 is a failure, whose message quotes the program.
 */
FI_CHECKED bool program_run(const char *const *arguments, struct fi_file *output,
                            struct fi_fault *fault);

#endif
