/* A passkey and a page with no scruples: they prove whatever they are told to. */
#ifndef FACEIN_TESTS_PHONE_H
#define FACEIN_TESTS_PHONE_H

#include "common/verifier/verifier.h"
#include "common/web/link.h"
#include "tests/unit/support/signer.h"

#define PHONE_HOST "approve.example.com"
#define PHONE_ORIGIN "https://" PHONE_HOST
#define SYNCED (VERIFIED | FI_FLAG_BACKUP_ELIGIBLE | FI_FLAG_BACKED_UP)

/* Change any field to craft a reply. */
struct phone {
    struct signer signer;
    const char *type;
    const char *origin; /* as the client data spells it */
    const char *tail;
    const char *tag;
    const char *code;
    uint8_t version;
    uint8_t flags;
    uint8_t form;
    uint32_t counter;
    struct fi_key_id other_id; /* of the second candidate, whose proof is junk */
    bool out_of_order;
};

/* The real verifier facing a phone. It points into itself, so it must not be copied. */
struct approval {
    struct phone phone;
    struct fi_credential enrolled[2]; /* the phone's passkey, then some other */
    struct fi_credentials credentials;
    struct fi_verifier verifier;
    const char *typed_code;
};

/* An honest phone with a new, synced passkey. */
struct phone phone_new(void);
struct fi_web_answer phone_reply(const struct phone *phone, const struct fi_challenge *challenge);

/* Prepares an approval that would succeed, and that stores no counter. */
void approval_prepare(struct approval *approval);
bool approval_finish(struct approval *approval, struct fi_bytes reply);
/* Draws the nonce, and sends the phone's reply. */
bool approval_run(struct approval *approval);

#endif
