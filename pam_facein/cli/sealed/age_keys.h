/* The two kinds of key that open an entry, in age's terms: X25519, and a security key's PRF. */
#ifndef FACEIN_CLI_SEALED_AGE_KEYS_H
#define FACEIN_CLI_SEALED_AGE_KEYS_H

#include "common/channel/event.h"

#define AGE_KEY_SIZE 32
#define AGE_NONCE_SIZE 16
#define AGE_PRF_LABEL "age-encryption.org/fido2prf"
#define AGE_PRF_IDENTITY_SIZE 2304

/* A symmetric key. Wipe it after use. */
struct age_key {
    uint8_t bytes[AGE_KEY_SIZE];
};

struct age_recipient {
    uint8_t bytes[AGE_KEY_SIZE];
};

/* Wipe it after use. */
struct age_identity {
    uint8_t secret[AGE_KEY_SIZE];
    struct age_recipient recipient;
};

struct age_text {
    char text[80];
};

/* HKDF-SHA-256. */
void age_derive(struct age_key *key, struct fi_bytes material, struct fi_bytes salt,
                const char *purpose);

FI_CHECKED bool age_identity_make(struct age_identity *identity);
/* Takes the one key of a file as age-keygen writes it, or of a typed line. */
FI_CHECKED bool age_identity_parse(struct age_identity *identity, struct fi_span text,
                                   struct fi_fault *fault);
void age_identity_format(struct age_text *out, const struct age_identity *identity);
FI_CHECKED bool age_recipient_parse(struct age_recipient *recipient, struct fi_span text,
                                    struct fi_fault *fault);
struct age_text age_recipient_text(const struct age_recipient *recipient);

/* The key that wraps a file key, from either end. The share is the sender's public half. */
FI_CHECKED bool age_x25519_send(struct age_key *key, struct age_recipient *share,
                                const struct age_recipient *recipient);
FI_CHECKED bool age_x25519_receive(struct age_key *key, const struct age_recipient *share,
                                   const struct age_identity *identity);

/* What to ask of hmac-secret for a nonce, and the wrapping key that follows from its output. */
void age_prf_salts(uint8_t salts[static FI_SALTS_SIZE], const uint8_t nonce[static AGE_NONCE_SIZE]);
void age_prf_key(struct age_key *key, const uint8_t output[static FI_SALTS_SIZE]);
/* The credential as other programs that know the stanza name it. It is no secret. */
FI_CHECKED bool age_prf_identity(char out[static AGE_PRF_IDENTITY_SIZE],
                                 const struct fi_credential *credential);

#endif
