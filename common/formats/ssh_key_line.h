/* One OpenSSH public key line, as in a .pub file, authorized_keys or a directory's sshPublicKey. */
#ifndef FACEIN_FORMATS_SSH_KEY_LINE_H
#define FACEIN_FORMATS_SSH_KEY_LINE_H

#include "common/proof/credential.h"

#define FI_SSH_KEY_LINE_SIZE 1024 /* the longest line that is written, with its NUL */

/* Whether the line names an OpenSSH key type, a security key's or not. */
bool fi_ssh_key_line_recognised(struct fi_span line);

/*
 * Reads "[OPTIONS] TYPE BASE64 [COMMENT]" as a credential with no handle, labelled by the comment.
 * verify-required and expiry-time carry over. Any other restriction, or a key that is not a
 * security key's, fails with FI_BAD_INPUT and the cause. If only its options are refused, the
 * credential still has its suite and id.
 */
FI_CHECKED bool fi_ssh_key_line_parse(struct fi_credential *credential, struct fi_span line,
                                      struct fi_fault *fault);
/* The authorized_keys line of a credential, with its restrictions as options. */
FI_CHECKED bool fi_ssh_key_line_format(const struct fi_credential *credential,
                                       char line[static FI_SSH_KEY_LINE_SIZE]);

/* Labels a credential by as much of a key's comment as is printable and fits, or else "ssh". */
void fi_ssh_key_label(struct fi_credential *credential, struct fi_span comment);

#endif
