/* This host's own SSH keys. sshd does not tell a module which one a connection used. */
#ifndef FACEIN_VERIFIER_HOST_KEYS_H
#define FACEIN_VERIFIER_HOST_KEYS_H

#include "common/verifier/verifier.h"

/* The record of what sshd serves: a stored format, described in facein-remote(7). */
#define FI_HOST_KEY_SERVED "served1"
#define FI_HOST_KEY_STALE "stale1"

/* Adds each "TYPE BASE64 [COMMENT]" line of a public key file. */
void fi_host_keys_parse(struct fi_host_keys *keys, struct fi_span text);
bool fi_host_keys_hold(const struct fi_host_keys *keys, const uint8_t *fingerprint);
/*
 * Reads the files that match a glob pattern and are root's alone. The record that 'facein enable'
 * keeps corrects the default pattern. Fails if all that gives no key.
 */
FI_CHECKED bool fi_host_keys_load(struct fi_host_keys *keys, const char *pattern,
                                  struct fi_fault *fault);

#endif
