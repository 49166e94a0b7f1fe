/* The real verifier facing a forge. It points into itself, so it must not be copied. */
#ifndef FACEIN_TESTS_LOGIN_H
#define FACEIN_TESTS_LOGIN_H

#include "common/verifier/verifier.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/forge.h"

struct login {
    struct forge forge;
    struct fi_credential enrolled[2]; /* some other key, then the forge's */
    struct fi_credentials credentials;
    struct fi_host_keys host_keys;
    struct fi_verifier verifier;
};

/* Prepares a login that would succeed, and that stores no counter. */
void login_prepare(struct login *login, const struct forge *forge, enum fi_route route);
/* Draws the nonce and hands the verifier's challenge to the forge. */
void login_begin(struct login *login);
/* Sends the forge's proof as it stands. */
bool login_finish(struct login *login);
/* Begins, proves and finishes. */
bool login_run(struct login *login);

#endif
