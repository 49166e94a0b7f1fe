/* A phone's reply, and the proof from a passkey in it; see ROUTE WEB in facein-protocol(7). */
#ifndef FACEIN_PROOF_WEB_PROOF_H
#define FACEIN_PROOF_WEB_PROOF_H

#include "common/proof/proof.h"

#define FI_WEB_PROOF_VERSION 2
#define FI_WEB_CANDIDATES 2
#define FI_WEB_CODE_DIGITS 6
#define FI_WEB_TAIL_MAX 255
#define FI_WEB_REPLY_MAX 527 /* that of an enrolment, with the longest tail */

/* The page cannot tell which of two keys signed, so it proves the signature for both. */
struct fi_web_candidate {
    struct fi_key_id key_id;
    struct fi_scalar c;
    struct fi_scalar u;
};

struct fi_web_proof {
    uint8_t flags;
    uint32_t counter;
    struct fi_public_half r;
    struct fi_web_candidate candidates[FI_WEB_CANDIDATES];
    bool escapes_slashes;           /* in the client data's origin */
    char tail[FI_WEB_TAIL_MAX + 1]; /* the client data after the origin */
};

struct fi_web_reply {
    char code[FI_WEB_CODE_DIGITS + 1];
    struct fi_web_proof proof;
    struct fi_point key; /* for an enrolment only; not validated */
};

/* The challenge says whether a code and a key are due. A refusal gives FI_REFUSED. */
FI_CHECKED bool fi_web_reply_parse(struct fi_web_reply *reply, struct fi_bytes bytes,
                                   const struct fi_challenge *challenge, struct fi_fault *fault);
/* Whether client data that ends so has one reading, and comes from no other site's frame. */
FI_CHECKED bool fi_web_tail_valid(const char *tail);
/* The mathematics alone. Only fi_verifier_finish_web decides whether a proof admits. */
FI_CHECKED bool fi_web_proof_holds(const struct fi_web_proof *proof,
                                   const struct fi_web_candidate *candidate,
                                   const struct fi_credential *credential,
                                   const struct fi_challenge *challenge);

#endif
