/*
 * A user's keyring password, sealed to each of their keys: a stored format, described in
 * facein-keyring(1). It has no part in who is admitted.
 */
#ifndef FACEIN_REGISTRY_KEYRING_H
#define FACEIN_REGISTRY_KEYRING_H

#include <sodium.h>

#include "common/base/paths.h"
#include "common/proof/credential.h"
#include "common/system/trusted_file.h"

#define FI_KEYRING_DIRECTORY FI_STATE_DIRECTORY "/keyring"
#define FI_KEYRING_HEADING "facein-keyring"
#define FI_KEYRING_VERSION "1"
#define FI_KEYRING_LOGIN_MARK "login-password"
#define FI_KEYRING_FILE_MAX 8192
#define FI_KEYRING_SEALS_MAX 8
#define FI_KEYRING_SECRET_SIZE 64    /* hmac-secret's two salts, and its output for them */
#define FI_KEYRING_PASSWORD_SIZE 256 /* with its NUL; each is padded to this */
#define FI_KEYRING_NONCE_SIZE crypto_aead_xchacha20poly1305_ietf_NPUBBYTES

struct fi_seal {
    struct fi_key_id key_id;
    bool login_password; /* root has agreed to hand over a password that admits */
    uint8_t box[FI_KEYRING_NONCE_SIZE + FI_KEYRING_PASSWORD_SIZE +
                crypto_aead_xchacha20poly1305_ietf_ABYTES];
};

struct fi_keyring {
    bool present;
    uint8_t salts[FI_KEYRING_SECRET_SIZE];
    struct fi_seal seals[FI_KEYRING_SEALS_MAX];
    size_t count;
};

struct fi_keyring_secret {
    uint8_t bytes[FI_KEYRING_SECRET_SIZE];
};

struct fi_keyring_password {
    char text[FI_KEYRING_PASSWORD_SIZE];
};

/* The cipher's key, and the data that tie a seal to its user and key. Wipe it after use. */
struct fi_seal_key {
    uint8_t key[crypto_aead_xchacha20poly1305_ietf_KEYBYTES];
    uint8_t context[320];
    size_t context_length;
};

FI_CHECKED bool fi_keyring_parse(struct fi_keyring *keyring, struct fi_span text,
                                 struct fi_fault *fault);
/* A user with no file is no failure: see present. */
FI_CHECKED bool fi_keyring_load(struct fi_keyring *keyring, const char *user,
                                struct fi_fault *fault);
/* NULL if nothing is sealed to this key. */
const struct fi_seal *fi_keyring_find(const struct fi_keyring *keyring, const struct fi_key_id *id);

FI_CHECKED bool fi_seal_derive(struct fi_seal_key *key, const struct fi_seal *seal,
                               const char *user, const struct fi_keyring_secret *secret);
FI_CHECKED bool fi_seal_open(struct fi_keyring_password *password, const struct fi_seal *seal,
                             const char *user, const struct fi_keyring_secret *secret);

#endif
