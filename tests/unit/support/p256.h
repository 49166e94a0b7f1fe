/* P-256 through OpenSSL, for building what an honest key never makes. */
#ifndef FACEIN_TESTS_P256_H
#define FACEIN_TESTS_P256_H

#include <openssl/ec.h>

#include "tests/unit/support/signer.h"

/* Set by p256_start. Numbers come from the scratch space, and last as long as the test. */
extern EC_GROUP *p256;
extern const BIGNUM *p256_order;
extern BN_CTX *p256_scratch;

void p256_start(void);
BIGNUM *p256_number(const uint8_t bytes[static 32]);
BIGNUM *p256_word(unsigned long value);
BIGNUM *p256_digest(const struct signed_data *data);
BIGNUM *p256_negated(const BIGNUM *number);
/* a / b modulo the order */
BIGNUM *p256_quotient(const BIGNUM *a, const BIGNUM *b);
/* a·G + b·point; the point may be NULL, with b. */
struct fi_point p256_combine(const BIGNUM *a, const BIGNUM *b, const struct fi_point *point);
/* The point with this x and an even y, if there is one. */
bool p256_lift(struct fi_point *point, const BIGNUM *x);
struct signature p256_encode(const BIGNUM *r, const BIGNUM *s);
void p256_decode(const struct signature *signature, BIGNUM **r, BIGNUM **s);

#endif
