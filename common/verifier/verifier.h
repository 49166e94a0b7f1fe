/* The one place that decides whether an answer admits. The rules are in facein-protocol(7). */
#ifndef FACEIN_VERIFIER_VERIFIER_H
#define FACEIN_VERIFIER_VERIFIER_H

#include "common/proof/web_proof.h"

#define FI_HOST_KEYS_MAX 32

struct fi_host_keys {
    uint8_t fingerprints[FI_HOST_KEYS_MAX][FI_BINDING_SIZE];
    size_t count;
};

struct fi_verifier {
    /* Set by the caller, with the rest zero, before fi_verifier_begin. */
    struct fi_challenge challenge; /* all but the nonce */
    const struct fi_credentials *credentials;
    const struct fi_host_keys *host_keys; /* for bound routes */
    const char *origin;                   /* the page's, for route web */
    const char *state_directory;
    bool read_only;        /* check the counter, but store nothing */
    bool asked_for_secret; /* of the key itself, whose signature then covers its answer */
    int64_t deadline;

    /* Results, for the audit line. None of them means success. */
    const struct fi_credential *credential; /* the one that the answer named */
    uint8_t flags;
    bool state_failed; /* counters could not be read or stored, which denies nobody */
    struct fi_fault state_fault;

    /* Private. */
    bool open;
    uint32_t counters[FI_CREDENTIALS_MAX];
};

/* Notes the stored counters, then draws the nonce. The challenge may now be sent. */
FI_CHECKED bool fi_verifier_begin(struct fi_verifier *verifier, struct fi_fault *fault);
/* True if the answer admits. Right or wrong, it spends the nonce. */
FI_CHECKED bool fi_verifier_finish(struct fi_verifier *verifier, struct fi_span answer,
                                   struct fi_fault *fault);
/* The same on route web, for the opened reply and the code that the person typed, or "". */
FI_CHECKED bool fi_verifier_finish_web(struct fi_verifier *verifier, struct fi_bytes answer,
                                       const char *typed_code, struct fi_fault *fault);

#endif
