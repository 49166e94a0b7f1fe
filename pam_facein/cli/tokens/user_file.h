/* Files of whoever runs us, which may be links and need not be root's. */
#ifndef FACEIN_CLI_TOKENS_USER_FILE_H
#define FACEIN_CLI_TOKENS_USER_FILE_H

#include "common/system/trusted_file.h"

/*
 * Reads up to TOKEN_FILE_MAX, and never blocks. What does not exist, or is no regular file, is no
 * failure: see fi_file.text.
 */
FI_CHECKED bool user_file_read(struct fi_file *file, const char *path, struct fi_fault *fault);
/* Wipes it first. */
void user_file_free(struct fi_file *file);
/*
 * Replaces a file, or a link's target, in one step and with its mode and group; or creates it.
 * This fails unless the file still holds the old text, so that nobody's change is lost.
 */
FI_CHECKED bool user_file_replace(const char *path, struct fi_span old, struct fi_span text,
                                  struct fi_fault *fault);

#endif
