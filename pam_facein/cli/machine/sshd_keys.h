/* The host keys that sshd serves, by its own word and not by the files that lie beside them. */
#ifndef FACEIN_CLI_MACHINE_SSHD_KEYS_H
#define FACEIN_CLI_MACHINE_SSHD_KEYS_H

#include "common/verifier/host_keys.h"
#include "pam_facein/cli/machine/sshd.h"

/* Free the record whatever the result. */
struct sshd_keys {
    struct fi_host_keys served;
    struct fi_host_keys stale; /* in a .pub file whose private key is another */
    struct fi_file record;     /* the lines that tell the module so */
};

FI_CHECKED bool sshd_keys_read(struct sshd_keys *keys, const struct sshd_settings *settings,
                               struct fi_fault *fault);
/* Whether the module, with this value of host_keys=, takes a proof for each key that is served. */
bool sshd_keys_all_count(const struct sshd_keys *keys, const char *pattern);
/* Whether it takes one for a stale key. */
bool sshd_keys_stale_counts(const struct sshd_keys *keys, const char *pattern);

#endif
