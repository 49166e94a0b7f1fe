/* Asking a program for a user's credential lines; see facein-fleet(7). */
#ifndef FACEIN_REGISTRY_REGISTRY_COMMAND_H
#define FACEIN_REGISTRY_REGISTRY_COMMAND_H

#include "common/system/trusted_file.h"

#define FI_REGISTRY_ACCOUNT "facein-registry"

/*
 * Runs "PATH USER". Gives its output only if it exits with status 0, in time and within
 * FI_CREDENTIAL_FILE_MAX. Fails with FI_CANCELLED if the user presses Ctrl-C under sudo.
 */
FI_CHECKED bool fi_registry_command_run(struct fi_file *output, const char *path, const char *user,
                                        uint16_t seconds, struct fi_fault *fault);

#endif
