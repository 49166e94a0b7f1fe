/* The user's own files, changed so that a crash or a full disk leaves the old text or the new. */
#ifndef FACEIN_CLI_SEALED_OWN_FILE_H
#define FACEIN_CLI_SEALED_OWN_FILE_H

#include "common/system/trusted_file.h"

/* A file that does not exist is no failure: see fi_file.text. */
FI_CHECKED bool own_file_read(struct fi_file *file, const char *path, size_t limit,
                              struct fi_fault *fault);
/* Makes the directories above an absolute path, for their owner alone. */
FI_CHECKED bool own_file_make_parents(const char *path, struct fi_fault *fault);
/*
 * Writes ".facein-new" beside the absolute path, flushes it and renames it, which replaces a link
 * and not its target. The caller keeps other writers out of the directory.
 */
FI_CHECKED bool own_file_replace(const char *path, mode_t mode, struct fi_span text,
                                 struct fi_fault *fault);
/* A file that does not exist is no failure. */
FI_CHECKED bool own_file_remove(const char *path, struct fi_fault *fault);

#endif
