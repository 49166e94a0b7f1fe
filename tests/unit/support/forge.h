/* A prover with no scruples: it proves whatever it is told to, one step at a time. */
#ifndef FACEIN_TESTS_FORGE_H
#define FACEIN_TESTS_FORGE_H

#include "tests/unit/support/signer.h"

/* Change any field between steps to craft a proof. */
struct forge {
    struct signer signer;
    struct fi_challenge challenge;
    const char *client_data; /* if set, it is signed in the place of M */
    const char *tag;         /* if set, that of c */
    struct fi_proof proof;
    struct signature signature;
    struct fi_statement statement;
    struct fi_scalar witness;
};

struct line {
    char text[FI_LINE_SIZE];
};

/* A new key, a challenge for alice's sudo on the local route, verified flags and counter 1. */
struct forge forge_new(const struct fi_suite *suite);
struct signed_data forge_signed_data(const struct forge *forge);
/* Sets the statement for proof.r. */
bool forge_statement(struct forge *forge);
/* Sets the signature, proof.r, the statement and the witness. */
void forge_sign(struct forge *forge);
/* H(tag, last) of facein-protocol(7). */
struct fi_scalar forge_hash_tagged(const struct forge *forge, const char *tag,
                                   struct fi_bytes last);
/* The c that goes with a commitment. */
struct fi_scalar forge_hash(const struct forge *forge, const struct fi_point *t);
/* Signs, then sets proof.c and proof.u. */
void forge_prove(struct forge *forge);
/* Hands the signature to the real prover, which replaces the proof. */
bool forge_prove_honestly(struct forge *forge);
bool forge_holds(const struct forge *forge);
struct line forge_line(const struct forge *forge);

/* Between a protocol line and its bytes. */
struct line line_of(const char *marker, const uint8_t *bytes, size_t length);
size_t bytes_of_line(uint8_t bytes[static FI_LINE_SIZE], const char *line);

#endif
