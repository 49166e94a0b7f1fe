/* Files in the age v1 format, of one chunk; see FILES in facein-secret(1). */
#ifndef FACEIN_CLI_SEALED_AGE_H
#define FACEIN_CLI_SEALED_AGE_H

#include "pam_facein/cli/sealed/age_keys.h"

#define AGE_RECIPIENTS_MAX 16
#define AGE_PLAINTEXT_MAX ((size_t)64 * 1024)
#define AGE_FILE_MAX (AGE_PLAINTEXT_MAX + 4096)
#define AGE_FILE_KEY_SIZE 16
#define AGE_WRAPPED_SIZE 32
#define AGE_MARK_SIZE 16

/* Start from {0}. */
struct age_recipients {
    struct age_recipient items[AGE_RECIPIENTS_MAX];
    size_t count;
};

/* Wipe it after use. */
struct age_identities {
    struct age_identity items[AGE_RECIPIENTS_MAX];
    size_t count;
};

/* Whom a file is sealed to, in a stanza that other programs pass over. Until it opens, a hint. */
struct age_marks {
    bool present;
    struct fi_key_id key;
    uint8_t recipients[AGE_MARK_SIZE];
};

/* It points into the text that it was parsed from. */
struct age_file {
    bool has_prf;
    uint8_t nonce[AGE_NONCE_SIZE];
    uint8_t prf_wrapped[AGE_WRAPPED_SIZE];
    struct {
        struct age_recipient share;
        uint8_t wrapped[AGE_WRAPPED_SIZE];
    } x25519[AGE_RECIPIENTS_MAX];
    size_t x25519_count;
    struct age_marks marks;
    struct fi_span header; /* as far as its MAC covers */
    uint8_t mac[AGE_KEY_SIZE];
    struct fi_bytes payload;
};

/* Wipe it after use. */
struct age_file_key {
    uint8_t bytes[AGE_FILE_KEY_SIZE];
};

/* All that writing a file takes. One wrapping key must never serve two file keys. */
struct age_seal {
    struct fi_key_id key;
    uint8_t nonce[AGE_NONCE_SIZE];
    struct age_key wrapping; /* what the key makes of the nonce */
    struct age_file_key file_key;
};

FI_CHECKED bool age_parse(struct age_file *file, struct fi_span text, struct fi_fault *fault);
/* Each is false if no stanza is for this key. */
FI_CHECKED bool age_unwrap_prf(struct age_file_key *key, const struct age_file *file,
                               const struct age_key *wrapping);
FI_CHECKED bool age_unwrap_x25519(struct age_file_key *key, const struct age_file *file,
                                  const struct age_identity *identity);
/* Checks the header and the payload, and appends the plaintext. */
FI_CHECKED bool age_decrypt(struct fi_writer *plaintext, const struct age_file *file,
                            const struct age_file_key *key, struct fi_fault *fault);

/* The writer must be empty. */
FI_CHECKED bool age_encrypt(struct fi_writer *out, struct fi_bytes plaintext,
                            const struct age_seal *seal, const struct age_recipients *recipients);
/* Whether the file's marks name just these recipients. */
bool age_is_marked_for(const struct age_file *file, const struct age_recipients *recipients);

#endif
