/*
 * The one editor of users' files and the revoked list; the module links none of it. An edit keeps
 * every other byte of the file, damaged lines and comments included.
 */
#ifndef FACEIN_REGISTRY_REGISTRY_EDIT_H
#define FACEIN_REGISTRY_REGISTRY_EDIT_H

#include "common/registry/registry.h"

#define FI_EDIT_LOCK_WAIT_MS 10000

/* Numbers the label, "key" as "key-2", until no credential of the list has it. */
void fi_credential_unique_label(struct fi_credential *credential,
                                const struct fi_credentials *list);
/* The line to store, without its ending. One that would not read back is refused. */
FI_CHECKED bool fi_credential_line_to_store(const struct fi_credential *credential,
                                            char line[static FI_CREDENTIAL_LINE_SIZE],
                                            struct fi_fault *fault);
/*
 * Replaces the key's line in memory, or adds one at the end. A full file or a key that is on
 * several lines is FI_BAD_INPUT. A failure changes nothing.
 */
FI_CHECKED bool fi_user_file_put(struct fi_user_file *user_file,
                                 const struct fi_credential *credential, struct fi_fault *fault);
/* Copies the text with only the label of the key's lines changed. Free made in any case. */
FI_CHECKED bool fi_lines_relabel(struct fi_file *made, struct fi_span text,
                                 const struct fi_credential *relabelled, struct fi_fault *fault);

/*
 * These lock, edit and write one file. Adding refuses a revoked key (FI_REVOKED) and one that the
 * user has (FI_ALREADY_ENROLLED), and numbers a label that is taken.
 */
FI_CHECKED bool fi_registry_add(const char *directory, const char *user,
                                struct fi_credential *credential, struct fi_fault *fault);
FI_CHECKED bool fi_registry_remove(const char *directory, const char *user,
                                   const struct fi_key_id *id, struct fi_fault *fault);
/* Choose is called under the lock, and gives one of the list with its new label. */
FI_CHECKED bool fi_registry_relabel(const char *directory, const char *user,
                                    bool (*choose)(void *context, const struct fi_credentials *list,
                                                   struct fi_credential *relabelled,
                                                   struct fi_fault *fault),
                                    void *context, struct fi_fault *fault);
/* Lists the id unless it is listed. The note becomes a comment. */
FI_CHECKED bool fi_revoked_add(const struct fi_key_id *id, const char *note,
                               struct fi_fault *fault);

#endif
