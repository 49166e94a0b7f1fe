#include "pam_facein/cli/sealed/age.h"

#include <sodium.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/random.h"

#define INTRODUCTION "age-encryption.org/v1"
#define STANZA_START "->"
#define HEADER_END "---"
#define X25519_TYPE "X25519"
#define MARKS_TYPE "facein-sealed-to"
#define BODY_COLUMNS 64
#define BODY_LINE_BYTES 48
#define TAG_SIZE crypto_aead_chacha20poly1305_ietf_ABYTES
#define CIPHER_NONCE_SIZE crypto_aead_chacha20poly1305_ietf_NPUBBYTES

static const uint8_t wrapping_nonce[CIPHER_NONCE_SIZE] = {0};
static const uint8_t only_chunk_nonce[CIPHER_NONCE_SIZE] = {[CIPHER_NONCE_SIZE - 1] = 1};

struct stanza {
    struct fi_span words[3]; /* the first few, its type among them */
    size_t count;
    struct fi_span body; /* its first line */
};

static bool decode(uint8_t *out, size_t length, struct fi_span text)
{
    struct fi_writer bytes = fi_writer_over(out, length);
    return fi_base64_decode(&bytes, text, FI_BASE64_UNPADDED) && bytes.length == length;
}

static bool is_word(struct fi_span word)
{
    for (size_t i = 0; i < word.length; i++) {
        if ((uint8_t)word.text[i] <= ' ' || (uint8_t)word.text[i] > '~')
            return false;
    }
    return word.length > 0;
}

/* A body is full lines and then a shorter one, which may be empty. */
static bool take_stanza(struct stanza *stanza, struct fi_span words, struct fi_span *rest)
{
    struct fi_span part;

    *stanza = (struct stanza){0};
    for (bool more = true; more; stanza->count++) {
        more = fi_span_split(&words, ' ', &part);
        if (!is_word(part))
            return false;
        if (stanza->count < FI_COUNT(stanza->words))
            stanza->words[stanza->count] = part;
    }
    do {
        uint8_t ignored[BODY_LINE_BYTES];

        if (!fi_span_split(rest, '\n', &part) || part.length > BODY_COLUMNS ||
            (part.length > 0 && !decode(ignored, part.length * 3 / 4, part)))
            return false;
        if (stanza->body.text == NULL)
            stanza->body = part;
    } while (part.length == BODY_COLUMNS);
    return true;
}

static bool read_wrapping(uint8_t *argument, size_t length, uint8_t *wrapped,
                          const struct stanza *stanza)
{
    return stanza->count == 2 && decode(argument, length, stanza->words[1]) &&
           decode(wrapped, AGE_WRAPPED_SIZE, stanza->body);
}

/* Only the first fido2prf stanza counts, as each would cost a touch. */
static bool note_stanza(struct age_file *file, const struct stanza *stanza)
{
    const struct fi_span type = stanza->words[0];
    const size_t next = file->x25519_count;

    if (fi_span_is_exactly(type, AGE_PRF_LABEL) && !file->has_prf) {
        file->has_prf = true;
        return read_wrapping(file->nonce, AGE_NONCE_SIZE, file->prf_wrapped, stanza);
    }
    if (fi_span_is_exactly(type, X25519_TYPE))
        return file->x25519_count++ < AGE_RECIPIENTS_MAX &&
               read_wrapping(file->x25519[next].share.bytes, AGE_KEY_SIZE,
                             file->x25519[next].wrapped, stanza);
    if (fi_span_is_exactly(type, MARKS_TYPE))
        file->marks.present =
            stanza->count >= 3 &&
            fi_hex_decode(file->marks.key.bytes, FI_KEY_ID_SIZE, stanza->words[1]) &&
            fi_hex_decode(file->marks.recipients, AGE_MARK_SIZE, stanza->words[2]);
    return true;
}

static bool damaged(struct fi_fault *fault, const char *how)
{
    return fi_failf(fault, FI_FILE_DAMAGED, "%s; put back a sound copy of its file", how);
}

bool age_parse(struct age_file *file, struct fi_span text, struct fi_fault *fault)
{
    struct fi_span rest = text;
    struct fi_span line, start;
    struct stanza stanza;

    *file = (struct age_file){0};
    if (!fi_span_split(&rest, '\n', &line) || !fi_span_is_exactly(line, INTRODUCTION))
        return damaged(fault, "it is no binary age v1 file, or was copied as text");
    for (size_t count = 0; fi_span_split(&rest, '\n', &line); count++) {
        if (!fi_span_split(&line, ' ', &start))
            break;
        if (count > 0 && fi_span_is_exactly(start, HEADER_END) &&
            decode(file->mac, sizeof file->mac, line)) {
            file->header = (struct fi_span){text.text, (size_t)(line.text - 1 - text.text)};
            file->payload = (struct fi_bytes){(const uint8_t *)rest.text, rest.length};
            if (rest.length > AGE_NONCE_SIZE + AGE_PLAINTEXT_MAX + TAG_SIZE)
                return damaged(fault, "it holds more than an entry can");
            return rest.length >= AGE_NONCE_SIZE + TAG_SIZE || damaged(fault, "it is cut short");
        }
        if (!fi_span_is_exactly(start, STANZA_START) || !take_stanza(&stanza, line, &rest) ||
            !note_stanza(file, &stanza))
            break;
    }
    return damaged(fault, "its header is damaged");
}

static bool unwrap(struct age_file_key *key, const uint8_t wrapped[static AGE_WRAPPED_SIZE],
                   const struct age_key *wrapping)
{
    return crypto_aead_chacha20poly1305_ietf_decrypt(key->bytes, NULL, NULL, wrapped,
                                                     AGE_WRAPPED_SIZE, NULL, 0, wrapping_nonce,
                                                     wrapping->bytes) == 0;
}

bool age_unwrap_prf(struct age_file_key *key, const struct age_file *file,
                    const struct age_key *wrapping)
{
    return file->has_prf && unwrap(key, file->prf_wrapped, wrapping);
}

bool age_unwrap_x25519(struct age_file_key *key, const struct age_file *file,
                       const struct age_identity *identity)
{
    struct age_key wrapping;
    bool found = false;

    for (size_t i = 0; !found && i < file->x25519_count; i++)
        found = age_x25519_receive(&wrapping, &file->x25519[i].share, identity) &&
                unwrap(key, file->x25519[i].wrapped, &wrapping);
    sodium_memzero(&wrapping, sizeof wrapping);
    return found;
}

static void compute_mac(uint8_t mac[static AGE_KEY_SIZE], const void *header, size_t length,
                        const struct age_file_key *file_key)
{
    struct age_key key;

    age_derive(&key, (struct fi_bytes){file_key->bytes, AGE_FILE_KEY_SIZE}, fi_bytes_of(""),
               "header");
    crypto_auth_hmacsha256(mac, header, length, key.bytes);
    sodium_memzero(&key, sizeof key);
}

static void derive_payload_key(struct age_key *key, const struct age_file_key *file_key,
                               const uint8_t nonce[static AGE_NONCE_SIZE])
{
    age_derive(key, (struct fi_bytes){file_key->bytes, AGE_FILE_KEY_SIZE},
               (struct fi_bytes){nonce, AGE_NONCE_SIZE}, "payload");
}

/* NULL if there is no room. */
static uint8_t *reserve(struct fi_writer *writer, size_t length)
{
    if (writer->failed || length > writer->capacity - writer->length)
        return NULL;
    writer->length += length;
    return writer->data + writer->length - length;
}

bool age_decrypt(struct fi_writer *plaintext, const struct age_file *file,
                 const struct age_file_key *key, struct fi_fault *fault)
{
    const size_t length = file->payload.length - AGE_NONCE_SIZE;
    uint8_t *const out = reserve(plaintext, length - TAG_SIZE);
    uint8_t mac[AGE_KEY_SIZE];
    struct age_key payload_key;

    compute_mac(mac, file->header.text, file->header.length, key);
    if (sodium_memcmp(mac, file->mac, sizeof mac) != 0)
        return damaged(fault, "its header has been changed");
    derive_payload_key(&payload_key, key, file->payload.data);
    const bool ok = out != NULL && crypto_aead_chacha20poly1305_ietf_decrypt(
                                       out, NULL, NULL, file->payload.data + AGE_NONCE_SIZE, length,
                                       NULL, 0, only_chunk_nonce, payload_key.bytes) == 0;
    sodium_memzero(&payload_key, sizeof payload_key);
    return ok || damaged(fault, "its content has been changed or cut");
}

static void write_text(struct fi_writer *out, const char *text)
{
    fi_write_raw(out, text, strlen(text));
}

static void write_encoded_line(struct fi_writer *out, const uint8_t *bytes, size_t length)
{
    char line[FI_BASE64_SIZE(AGE_KEY_SIZE)] = "";

    out->failed |=
        !fi_base64_append(line, sizeof line, (struct fi_bytes){bytes, length}, FI_BASE64_UNPADDED);
    write_text(out, line);
    write_text(out, "\n");
}

static void write_wrapped(struct fi_writer *out, const struct age_file_key *key,
                          const struct age_key *wrapping)
{
    uint8_t wrapped[AGE_WRAPPED_SIZE];

    crypto_aead_chacha20poly1305_ietf_encrypt(wrapped, NULL, key->bytes, AGE_FILE_KEY_SIZE, NULL, 0,
                                              NULL, wrapping_nonce, wrapping->bytes);
    write_encoded_line(out, wrapped, sizeof wrapped);
}

static void write_x25519(struct fi_writer *out, const struct age_file_key *key,
                         const struct age_recipient *recipient)
{
    struct age_key wrapping;
    struct age_recipient share;

    if (!age_x25519_send(&wrapping, &share, recipient)) {
        out->failed = true;
        return;
    }
    write_text(out, STANZA_START " " X25519_TYPE " ");
    write_encoded_line(out, share.bytes, AGE_KEY_SIZE);
    write_wrapped(out, key, &wrapping);
    sodium_memzero(&wrapping, sizeof wrapping);
}

static void digest_recipients(uint8_t digest[static crypto_hash_sha256_BYTES],
                              const struct age_recipients *recipients)
{
    crypto_hash_sha256(digest, (const uint8_t *)recipients->items,
                       recipients->count * sizeof recipients->items[0]);
}

bool age_is_marked_for(const struct age_file *file, const struct age_recipients *recipients)
{
    uint8_t digest[crypto_hash_sha256_BYTES];

    digest_recipients(digest, recipients);
    return file->marks.present && memcmp(digest, file->marks.recipients, AGE_MARK_SIZE) == 0;
}

static void write_marks(struct fi_writer *out, const struct fi_key_id *key,
                        const struct age_recipients *recipients)
{
    uint8_t digest[crypto_hash_sha256_BYTES];
    char text[2 * AGE_MARK_SIZE + 1];

    digest_recipients(digest, recipients);
    write_text(out, STANZA_START " " MARKS_TYPE " ");
    write_text(out, fi_key_id_text(key).text);
    write_text(out, " ");
    write_text(out, sodium_bin2hex(text, sizeof text, digest, AGE_MARK_SIZE));
    write_text(out, "\n\n");
}

static void write_header(struct fi_writer *out, const struct age_seal *seal,
                         const struct age_recipients *recipients)
{
    uint8_t mac[AGE_KEY_SIZE];

    write_text(out, INTRODUCTION "\n" STANZA_START " " AGE_PRF_LABEL " ");
    write_encoded_line(out, seal->nonce, AGE_NONCE_SIZE);
    write_wrapped(out, &seal->file_key, &seal->wrapping);
    for (size_t i = 0; i < recipients->count; i++)
        write_x25519(out, &seal->file_key, &recipients->items[i]);
    write_marks(out, &seal->key, recipients);
    write_text(out, HEADER_END);
    compute_mac(mac, out->data, out->length, &seal->file_key);
    write_text(out, " ");
    write_encoded_line(out, mac, sizeof mac);
}

bool age_encrypt(struct fi_writer *out, struct fi_bytes plaintext, const struct age_seal *seal,
                 const struct age_recipients *recipients)
{
    struct age_key key;

    write_header(out, seal, recipients);
    uint8_t *const payload = reserve(out, AGE_NONCE_SIZE + plaintext.length + TAG_SIZE);
    if (plaintext.length > AGE_PLAINTEXT_MAX || payload == NULL ||
        !fi_random(payload, AGE_NONCE_SIZE))
        return false;
    derive_payload_key(&key, &seal->file_key, payload);
    crypto_aead_chacha20poly1305_ietf_encrypt(payload + AGE_NONCE_SIZE, NULL, plaintext.data,
                                              plaintext.length, NULL, 0, NULL, only_chunk_nonce,
                                              key.bytes);
    sodium_memzero(&key, sizeof key);
    return true;
}
