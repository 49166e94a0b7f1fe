/* Running one of the system's own programs and reading what it says. */
#ifndef FACEIN_CLI_MACHINE_PROGRAM_H
#define FACEIN_CLI_MACHINE_PROGRAM_H

#include "common/system/trusted_file.h"

/* Zero is "unknown", which no caller may take for whichever of the others would be harmless. */
enum answer {
    ANSWER_UNKNOWN,
    ANSWER_NO,
    ANSWER_YES,
};

/* Looks in the system's directories, never in PATH, unless the name is an absolute path. */
bool program_locate(struct fi_path *path, const char *name);

/*
 * Runs arguments[0], found as above, with no shell or input, with LC_ALL=C alone, and under a
 * deadline. Yes is the exit status 0, and no is another. It is unknown if the program is missing,
 * crashes, hangs or floods. Unless it is yes, the fault says which, or quotes the program.
 *
 * Output, which may be NULL, gets stdout and stderr together. A yes says nothing of it: a caller
 * that does not find there what it asked for has no answer either.
 */
FI_CHECKED enum answer program_ask(const char *const *arguments, struct fi_file *output,
                                   struct fi_fault *fault);
/* The same, where anything but yes is a failure. */
FI_CHECKED bool program_run(const char *const *arguments, struct fi_file *output,
                            struct fi_fault *fault);

#endif
