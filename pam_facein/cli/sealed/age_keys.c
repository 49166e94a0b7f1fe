#include "pam_facein/cli/sealed/age_keys.h"

#include <cbor.h>
#include <sodium.h>
#include <string.h>

#include "common/base/random.h"
#include "pam_facein/cli/sealed/bech32.h"

#define RECIPIENT_PREFIX "age"
#define IDENTITY_PREFIX "AGE-SECRET-KEY-"
#define PRF_IDENTITY_PREFIX "AGE-PLUGIN-FIDO2PRF-"
#define PRF_IDENTITY_VERSION 1
#define PRF_TRANSPORT "usb"
#define WEBAUTHN_CONTEXT "WebAuthn PRF"
#define X25519_LABEL "age-encryption.org/v1/X25519"
#define CBOR_HEAD_MAX 9

static void hmac(struct age_key *out, struct fi_bytes key, struct fi_bytes message,
                 struct fi_bytes more)
{
    crypto_auth_hmacsha256_state state;

    crypto_auth_hmacsha256_init(&state, key.data, key.length);
    crypto_auth_hmacsha256_update(&state, message.data, message.length);
    crypto_auth_hmacsha256_update(&state, more.data, more.length);
    crypto_auth_hmacsha256_final(&state, out->bytes);
    sodium_memzero(&state, sizeof state);
}

/* libsodium has HKDF only from 1.0.19. For one block it is these two calls. */
void age_derive(struct age_key *key, struct fi_bytes material, struct fi_bytes salt,
                const char *purpose)
{
    struct age_key extracted;

    hmac(&extracted, salt, material, fi_bytes_of(""));
    hmac(key, (struct fi_bytes){extracted.bytes, AGE_KEY_SIZE}, fi_bytes_of(purpose),
         fi_bytes_of("\1"));
    sodium_memzero(&extracted, sizeof extracted);
}

static bool complete(struct age_identity *identity)
{
    return crypto_scalarmult_curve25519_base(identity->recipient.bytes, identity->secret) == 0;
}

bool age_identity_make(struct age_identity *identity)
{
    return fi_random(identity->secret, AGE_KEY_SIZE) && complete(identity);
}

bool age_identity_parse(struct age_identity *identity, struct fi_span text, struct fi_fault *fault)
{
    struct fi_lines lines = fi_lines_over(text);
    struct fi_span line;

    if (!fi_lines_next(&lines, &line) ||
        !bech32_decode(identity->secret, AGE_KEY_SIZE, IDENTITY_PREFIX, line) ||
        !complete(identity))
        return fi_failf(fault, FI_BAD_INPUT,
                        "that is no age secret key, or has a slip in it; one is " IDENTITY_PREFIX
                        "1 and 58 more letters and digits");
    return !fi_lines_next(&lines, &line) ||
           fi_failf(fault, FI_BAD_INPUT, "line %zu follows the key; give one key at a time",
                    lines.number);
}

static void format(struct age_text *out, const char *prefix, const uint8_t key[static AGE_KEY_SIZE])
{
    out->text[0] = '\0';
    if (!bech32_append(out->text, sizeof out->text, prefix, (struct fi_bytes){key, AGE_KEY_SIZE}))
        out->text[0] = '\0';
}

void age_identity_format(struct age_text *out, const struct age_identity *identity)
{
    format(out, IDENTITY_PREFIX, identity->secret);
}

struct age_text age_recipient_text(const struct age_recipient *recipient)
{
    struct age_text out;

    format(&out, RECIPIENT_PREFIX, recipient->bytes);
    return out;
}

/* The text is never repeated, since it may be the secret half. */
bool age_recipient_parse(struct age_recipient *recipient, struct fi_span text,
                         struct fi_fault *fault)
{
    static const uint8_t any_secret[AGE_KEY_SIZE] = {1};
    uint8_t shared[AGE_KEY_SIZE];

    text = fi_span_trim(text);
    if (fi_span_skip_caseless(&text, IDENTITY_PREFIX))
        return fi_failf(fault, FI_BAD_INPUT,
                        "that is the secret half, which must stay off this machine; make a new "
                        "pair, and give its public half, which begins age1");
    /* A point of small order would give everybody the same key. */
    return (bech32_decode(recipient->bytes, AGE_KEY_SIZE, RECIPIENT_PREFIX, text) &&
            crypto_scalarmult_curve25519(shared, any_secret, recipient->bytes) == 0) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "that is no X25519 recipient of age, or has a slip in it; one is age1 and 58 "
                    "more letters and digits, as age-keygen prints");
}

static bool agree(struct age_key *key, const struct age_identity *own,
                  const struct age_recipient *other, bool sending)
{
    const struct age_recipient salt[] = {sending ? own->recipient : *other,
                                         sending ? *other : own->recipient};
    uint8_t shared[AGE_KEY_SIZE];

    if (crypto_scalarmult_curve25519(shared, own->secret, other->bytes) != 0)
        return false;
    age_derive(key, (struct fi_bytes){shared, sizeof shared},
               (struct fi_bytes){(const uint8_t *)salt, sizeof salt}, X25519_LABEL);
    sodium_memzero(shared, sizeof shared);
    return true;
}

bool age_x25519_send(struct age_key *key, struct age_recipient *share,
                     const struct age_recipient *recipient)
{
    struct age_identity ephemeral = {0};
    const bool ok = age_identity_make(&ephemeral) && agree(key, &ephemeral, recipient, true);

    *share = ephemeral.recipient;
    sodium_memzero(&ephemeral, sizeof ephemeral);
    return ok;
}

bool age_x25519_receive(struct age_key *key, const struct age_recipient *share,
                        const struct age_identity *identity)
{
    return agree(key, identity, share, false);
}

/* Both salts serve one entry, so that no touch opens two. A browser hashes its inputs so. */
void age_prf_salts(uint8_t salts[static FI_SALTS_SIZE], const uint8_t nonce[static AGE_NONCE_SIZE])
{
    for (size_t i = 0; i < FI_SALTS_SIZE / crypto_hash_sha256_BYTES; i++) {
        uint8_t bytes[sizeof WEBAUTHN_CONTEXT + sizeof AGE_PRF_LABEL + AGE_NONCE_SIZE];
        struct fi_writer input = fi_writer_over(bytes, sizeof bytes);

        fi_write_raw(&input, WEBAUTHN_CONTEXT, sizeof WEBAUTHN_CONTEXT);
        fi_write_raw(&input, AGE_PRF_LABEL, strlen(AGE_PRF_LABEL));
        fi_write_u8(&input, (uint8_t)(i + 1));
        fi_write_raw(&input, nonce, AGE_NONCE_SIZE);
        crypto_hash_sha256(salts + i * crypto_hash_sha256_BYTES, bytes, input.length);
    }
}

void age_prf_key(struct age_key *key, const uint8_t output[static FI_SALTS_SIZE])
{
    hmac(key, fi_bytes_of(AGE_PRF_LABEL), (struct fi_bytes){output, FI_SALTS_SIZE},
         fi_bytes_of(""));
}

static void write_string(struct fi_writer *out, size_t (*encode_head)(size_t, uint8_t *, size_t),
                         struct fi_bytes string)
{
    uint8_t head[CBOR_HEAD_MAX];

    fi_write_raw(out, head, encode_head(string.length, head, sizeof head));
    fi_write_raw(out, string.data, string.length);
}

bool age_prf_identity(char out[static AGE_PRF_IDENTITY_SIZE],
                      const struct fi_credential *credential)
{
    uint8_t bytes[FI_HANDLE_MAX + FI_RP_ID_MAX + 4 * CBOR_HEAD_MAX];
    uint8_t head[CBOR_HEAD_MAX];
    struct fi_writer items = fi_writer_over(bytes, sizeof bytes);

    fi_write_raw(&items, head, cbor_encode_uint(PRF_IDENTITY_VERSION, head, sizeof head));
    write_string(&items, cbor_encode_bytestring_start,
                 (struct fi_bytes){credential->handle, credential->handle_length});
    write_string(&items, cbor_encode_string_start, fi_bytes_of(credential->rp_id));
    fi_write_raw(&items, head, cbor_encode_array_start(1, head, sizeof head));
    write_string(&items, cbor_encode_string_start, fi_bytes_of(PRF_TRANSPORT));
    out[0] = '\0';
    return !items.failed && bech32_append(out, AGE_PRF_IDENTITY_SIZE, PRF_IDENTITY_PREFIX,
                                          (struct fi_bytes){bytes, items.length});
}
