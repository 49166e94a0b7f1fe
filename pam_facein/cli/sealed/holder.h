/* The store's dealings with a key and the person who holds it. */
#ifndef FACEIN_CLI_SEALED_HOLDER_H
#define FACEIN_CLI_SEALED_HOLDER_H

#include "common/channel/prover_call.h"
#include "pam_facein/cli/sealed/age.h"

/* Start from {0}, and wipe it afterwards. */
struct holder {
    struct fi_pin pin;
    struct fi_key_id pin_of; /* the PIN goes unasked to no other credential's key */
    bool direct;             /* no window, which any process can imitate, has a part in writing */
};

struct errand {
    const char *verb; /* "opening" or "sealing" */
    const char *name;
    const char *command; /* who asks for a release, which the window may serve; else NULL */
};

/* Gives the seal its key's id, and what that key makes of its nonce. It costs a touch. */
FI_CHECKED bool holder_derive(struct holder *holder, struct age_seal *seal,
                              const struct fi_credential *credential, const struct errand *errand,
                              struct fi_fault *fault);
/* The wrapping key that follows from the prover's answer. */
FI_CHECKED bool holder_wrapping(struct age_key *wrapping, const struct fi_event *answer,
                                struct fi_fault *fault);
/* Fails, saying that the key's secret is not the entry's. */
bool holder_misfit(struct fi_fault *fault);
/*
 * Makes a credential on the one attached key that holds none of the existing ones, and refuses a
 * key that would not guard its secret. Fails with FI_ALREADY_ENROLLED if every key holds one.
 */
FI_CHECKED bool holder_create(struct holder *holder, struct fi_credential *made, const char *user,
                              const char *label, const struct fi_credentials *existing,
                              struct fi_fault *fault);
/* The first of the credentials that an attached key owns to, or NULL. No key blinks. */
const struct fi_credential *holder_find(const struct fi_credentials *credentials);
/* Asks for a key to be plugged in, and waits for Enter. False if there is nobody to ask. */
bool holder_await(const char *request);

#endif
