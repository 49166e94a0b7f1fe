/* Asking the key to sign, with as many credentials to a request as it allows. */
#ifndef FACEIN_PROVER_WORKER_ASSERTION_H
#define FACEIN_PROVER_WORKER_ASSERTION_H

#include "common/proof/proof.h"
#include "pam_facein/prover/worker/device.h"

#define CBOR_HEADER_SIZE 2 /* libfido2 1.12 gives the authenticator data only in its wrapping */

/* A set of the request's credentials has a bit for each index. */
#define CREDENTIAL_BIT(index) (UINT64_C(1) << (index))
_Static_assert(FI_CREDENTIALS_MAX <= 64, "a set of credentials is one word");

/* A signature that the key has given, and the credential that it may be from. */
struct statement {
    uint8_t index;
    const struct fi_credential *credential;
    struct fi_bytes handle; /* as the key names it; may be empty */
    struct fi_assertion assertion;
    bool only_choice; /* one handle was listed, and the key names no other */
};

struct question {
    struct worker *worker;
    const struct holder *holder; /* NULL to ask with no touch */
    struct fi_message message;
    /* False if the statement does not hold. */
    bool (*accept)(const struct question *question, const struct statement *statement);
    void *context;

    uint64_t left;   /* the credentials not yet asked about */
    uint64_t singly; /* those that get a request each */
    uint64_t batch;  /* those of the last request */
};

/*
 * Asks about the next batch of those left. Returns FIDO_OK once a statement is accepted,
 * FIDO_ERR_INVALID_SIG if none is, FIDO_ERR_NO_CREDENTIALS however the key disowns them, or
 * another of libfido2's errors.
 */
int question_ask_next(struct question *question);
/* Arranges to ask the last batch again, one by one. False if it held only one credential. */
bool question_split(struct question *question);
/* Asks, with the holder's touch, until the key signs or fails. */
int question_ask_holder(struct question *question);

#endif
