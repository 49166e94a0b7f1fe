/* OpenSSH public keys: security-key ("sk") ones as credentials, and any as a fingerprint. */
#ifndef FACEIN_FORMATS_SSH_KEY_H
#define FACEIN_FORMATS_SSH_KEY_H

#include "common/proof/challenge.h"
#include "common/proof/credential.h"

#define FI_SK_BLOB_MAX 512
#define FI_SK_ECDSA "sk-ecdsa-sha2-nistp256@openssh.com"
#define FI_SK_ED25519 "sk-ssh-ed25519@openssh.com"

/* NULL unless the name is that of a plain sk key type. */
const struct fi_suite *fi_sk_suite(struct fi_bytes type);
const char *fi_sk_type(const struct fi_suite *suite);

/*
 * Reads an sk key's type, public key and application, the last as the RP ID, and leaves the reader
 * after them: a public key blob ends there, and a private key's record goes on.
 */
FI_CHECKED bool fi_sk_read(struct fi_reader *reader, struct fi_credential *credential,
                           struct fi_fault *fault);
void fi_sk_write(struct fi_writer *writer, const struct fi_credential *credential);

/* The fingerprint that ssh shows: for a certificate, that of the plain key inside it. */
FI_CHECKED bool fi_ssh_fingerprint(struct fi_binding *out, struct fi_bytes blob);
/* The same, from a blob in base64. */
FI_CHECKED bool fi_ssh_fingerprint_base64(struct fi_binding *out, struct fi_span text);

#endif
