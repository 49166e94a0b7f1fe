/* Seeded keys that sign as an authenticator does, with no help from the code under test. */
#ifndef FACEIN_TESTS_SIGNER_H
#define FACEIN_TESTS_SIGNER_H

#include "common/proof/proof.h"
#include "tests/unit/support/unit.h"

#define SUITES 2
#define TOUCHED FI_FLAG_PRESENT
#define VERIFIED (FI_FLAG_PRESENT | FI_FLAG_VERIFIED)

extern const struct fi_suite *const suites[SUITES];

struct signer {
    struct fi_credential credential;
    uint8_t secret[64];
};

struct signature {
    uint8_t bytes[96];
    size_t length;
};

/* authData, then SHA-256(M). */
struct signed_data {
    uint8_t bytes[FI_AUTH_DATA_SIZE + FI_EXTENSIONS_MAX + 32];
    size_t length;
};

/* Its credential is labelled "key", and has a handle and FaceIn's RP ID. */
struct signer signer_new(const struct fi_suite *suite);
struct signature signer_sign(const struct signer *signer, const struct signed_data *data);
/* The verdict of OpenSSL or libsodium. */
bool library_accepts(const struct fi_credential *credential, const struct signed_data *data,
                     const struct signature *signature);
struct fi_scalar seeded_scalar(const struct fi_suite *suite);

#endif
