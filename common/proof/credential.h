/* A credential: all that is known of an enrolled key, none of it secret. */
#ifndef FACEIN_PROOF_CREDENTIAL_H
#define FACEIN_PROOF_CREDENTIAL_H

#include "common/base/reason.h"
#include "common/proof/route.h"
#include "common/proof/suite.h"

#define FI_RP_ID "pam://facein"
#define FI_DEFAULT_LABEL "key"
#define FI_KEY_ID_SIZE 16
#define FI_HANDLE_MAX 1023
#define FI_RP_ID_MAX 255
#define FI_URL_MAX 200
#define FI_LABEL_MAX 64
#define FI_CREDENTIALS_MAX 64 /* for one user */

/* Names a public key, whoever holds it and wherever it came from. */
struct fi_key_id {
    uint8_t bytes[FI_KEY_ID_SIZE];
};

struct fi_key_id_text {
    char text[2 * FI_KEY_ID_SIZE + 1];
};

struct fi_credential {
    const struct fi_suite *suite;
    struct fi_point key;
    struct fi_key_id id;
    /* What FIDO2 calls the credential id. A bare OpenSSH public key has none. */
    uint8_t handle[FI_HANDLE_MAX];
    size_t handle_length;
    bool resident; /* the key finds it with no handle */
    char rp_id[FI_RP_ID_MAX + 1];
    char origin[FI_URL_MAX + 1]; /* the page that a phone's passkey belongs to; else empty */
    char label[FI_LABEL_MAX + 1];
    uint32_t added;
    uint32_t expires; /* the first day on which it does not count, or 0 */
    bool always_verify;
    bool revoked;      /* from the revoked list, not from the credential's line */
    bool from_command; /* the registry command gave it, and not the user's file */
};

/* Start from {0}. */
struct fi_credentials {
    struct fi_credential *items;
    size_t count;
};

/* Validates the public key, and sets it with its suite and id. */
FI_CHECKED bool fi_credential_set_key(struct fi_credential *credential,
                                      const struct fi_suite *suite, struct fi_bytes key,
                                      struct fi_fault *fault);
FI_CHECKED bool fi_credential_set_label(struct fi_credential *credential, struct fi_span label,
                                        struct fi_fault *fault);
FI_CHECKED bool fi_credential_set_rp_id(struct fi_credential *credential, struct fi_span rp_id,
                                        struct fi_fault *fault);

/* Whether the RP ID begins "ssh:", which lets any stock ssh-agent sign anything with it. */
bool fi_credential_is_openssh(const struct fi_credential *credential);
/* Whether it is a phone's passkey, which serves route web and no other. */
bool fi_credential_is_web(const struct fi_credential *credential);
/* False for a passkey of another page than the one with this origin. */
bool fi_credential_suits_page(const struct fi_credential *credential, const char *origin);
bool fi_credential_expired(const struct fi_credential *credential, uint32_t today);
/* Whether the route suits this kind of credential. */
bool fi_credential_serves(const struct fi_credential *credential, enum fi_route route);
/* Serves the route, and is neither revoked nor expired. */
bool fi_credential_counts(const struct fi_credential *credential, enum fi_route route,
                          uint32_t today);

bool fi_key_id_equal(const struct fi_key_id *a, const struct fi_key_id *b);
struct fi_key_id_text fi_key_id_text(const struct fi_key_id *id);

/* Adding moves the items, so pointers to them do not survive it. */
FI_CHECKED bool fi_credentials_add(struct fi_credentials *list,
                                   const struct fi_credential *credential, struct fi_fault *fault);
/* Adds those of all that count on the route today. */
FI_CHECKED bool fi_credentials_select(struct fi_credentials *list, const struct fi_credentials *all,
                                      enum fi_route route, struct fi_fault *fault);
/* Whether one of them counts today on route web, with the page of this origin. */
bool fi_credentials_hold_passkey(const struct fi_credentials *list, const char *origin);
/* The day on which the last credential in force expires, if that is within two weeks; else 0. */
uint32_t fi_credentials_ending(const struct fi_credentials *list, uint32_t today);
/* NULL if there is none. Labels match in either case. */
const struct fi_credential *fi_credentials_find(const struct fi_credentials *list,
                                                const struct fi_key_id *id);
const struct fi_credential *fi_credentials_labelled(const struct fi_credentials *list,
                                                    const char *label);
void fi_credentials_free(struct fi_credentials *list);

#endif
