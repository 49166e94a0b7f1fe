/* Making and removing seals. The module does not link this file. */
#ifndef FACEIN_REGISTRY_KEYRING_EDIT_H
#define FACEIN_REGISTRY_KEYRING_EDIT_H

#include "common/registry/keyring.h"

/* The seal's key id is set already. The password is padded with zeroes. */
FI_CHECKED bool fi_seal_make(struct fi_seal *seal, const struct fi_keyring_password *password,
                             const char *user, const struct fi_keyring_secret *secret);
FI_CHECKED bool fi_keyring_format(const struct fi_keyring *keyring,
                                  char text[static FI_KEYRING_FILE_MAX]);

/* Adds or replaces a key's seal, which was made for these salts. */
FI_CHECKED bool fi_keyring_add(const char *user, const uint8_t salts[static FI_KEYRING_SECRET_SIZE],
                               const struct fi_seal *seal, struct fi_fault *fault);
/* Removes a user's file, even a damaged one. */
FI_CHECKED bool fi_keyring_remove(const char *user, bool *existed, struct fi_fault *fault);
/* Removes whatever any user has sealed to a key. The files stay, so that no stack need change. */
FI_CHECKED bool fi_keyring_drop_key(const struct fi_key_id *id, size_t *dropped,
                                    struct fi_fault *fault);
/* Whether any user has a file. Needs no privilege. */
bool fi_keyring_in_use(void);

#endif
