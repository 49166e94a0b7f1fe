/*
 * A signature scheme seen as a discrete logarithm: a valid signature is a public half R and a
 * witness w with w·Base = Y. Scalars are in the suite's own byte order. Every operation returns
 * false for an invalid input, a result at infinity or a library failure.
 */
#ifndef FACEIN_PROOF_SUITE_H
#define FACEIN_PROOF_SUITE_H

#include "common/base/text.h"
#include "common/base/wire.h"

#define FI_SCALAR_SIZE 32
#define FI_WIDE_SIZE 64
#define FI_POINT_MAX 65

struct fi_scalar {
    uint8_t bytes[FI_SCALAR_SIZE];
};

/* SEC 1 uncompressed for P-256, RFC 8032 for Ed25519; unused bytes are zero. */
struct fi_point {
    uint8_t bytes[FI_POINT_MAX];
};

/* The public half of a signature: an x coordinate for P-256, a point for Ed25519. */
struct fi_public_half {
    uint8_t bytes[32];
};

struct fi_statement {
    struct fi_point base;
    struct fi_point target; /* Y */
};

struct fi_suite {
    uint8_t id; /* hashed into key ids and proofs */
    const char *name;
    int32_t cose_algorithm;
    size_t point_size;
    /* How many (R, w) pairs one signature may stand for. At most one is right. */
    uint8_t readings;

    bool (*key_valid)(const struct fi_point *key);
    /* 0 < scalar < order */
    bool (*scalar_valid)(const struct fi_scalar *scalar);
    bool (*reduce)(struct fi_scalar *out, const uint8_t wide[static FI_WIDE_SIZE]);
    /* Parses a signature, as FIDO2 encodes it, strictly. */
    bool (*read_signature)(struct fi_public_half *r, struct fi_scalar *witness,
                           struct fi_bytes signature, uint8_t reading);
    bool (*statement)(struct fi_statement *out, const struct fi_point *key,
                      struct fi_bytes signed_data, const struct fi_public_half *r);
    /* k·Base */
    bool (*commit)(struct fi_point *out, const struct fi_statement *statement,
                   const struct fi_scalar *k);
    /* k + c·w */
    bool (*respond)(struct fi_scalar *u, const struct fi_scalar *k, const struct fi_scalar *c,
                    const struct fi_scalar *witness);
    /* u·Base − c·Y */
    bool (*recommit)(struct fi_point *out, const struct fi_statement *statement,
                     const struct fi_scalar *c, const struct fi_scalar *u);
};

extern const struct fi_suite fi_es256;
extern const struct fi_suite fi_eddsa;

/* NULL if there is none. */
const struct fi_suite *fi_suite_named(struct fi_span name);
const struct fi_suite *fi_suite_numbered(uint8_t id);

#endif
