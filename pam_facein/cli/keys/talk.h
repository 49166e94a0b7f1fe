/* A command's conversation with the person at the key, over one or more calls of the prover. */
#ifndef FACEIN_CLI_KEYS_TALK_H
#define FACEIN_CLI_KEYS_TALK_H

#include "pam_facein/cli/keys/key_session.h"

/* What a key has said that it stores. */
struct stored_credentials {
    struct fi_credentials list;
    bool for_another_name[FI_STORED_MAX];
};

/* Start from {0}, and wipe it afterwards. */
struct talk {
    struct fi_pin pin;      /* asked once, and kept from one call to the next */
    struct fi_pin new_pin;  /* the last one offered to the key */
    int pins_chosen;        /* how many have been */
    const char *pin_prompt; /* in place of the usual one, which promises a touch */
    const struct fi_request *request;
    struct stored_credentials *stored;
};

FI_CHECKED bool talk_call(struct talk *talk, const struct fi_request *request,
                          struct fi_event *result, struct fi_fault *fault);
/* The same, asking for another new PIN if the key refuses one. */
FI_CHECKED bool talk_until_pin_suits(struct talk *talk, const struct fi_request *request,
                                     struct fi_event *result, struct fi_fault *fault);
/* The worker reads untrusted bytes from the device, so it may choose only key, handle and label. */
FI_CHECKED bool talk_read_credential(struct fi_credential *credential,
                                     const struct fi_event *event);

/* key_session.c: a round with these of its credentials. */
FI_CHECKED bool talk_run_round(struct key_round *round, struct talk *talk,
                               const struct fi_credentials *usable, struct fi_fault *fault);

#endif
