/* This host's own SSH keys. sshd does not tell a module which one a connection used. */
#ifndef FACEIN_VERIFIER_HOST_KEYS_H
#define FACEIN_VERIFIER_HOST_KEYS_H

#include "common/verifier/verifier.h"

/* Adds each "TYPE BASE64 [COMMENT]" line of a public key file. */
void fi_host_keys_parse(struct fi_host_keys *keys, struct fi_span text);
/* Reads the files that match a glob pattern and are root's alone. Fails if that gives no key. */
FI_CHECKED bool fi_host_keys_load(struct fi_host_keys *keys, const char *pattern,
                                  struct fi_fault *fault);

#endif
