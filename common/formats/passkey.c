#include "common/formats/passkey.h"

#include <string.h>

#include "common/base/encoding.h"

#define KEY_MAX 1100 /* room to recognise an RSA key */
#define RSA_KEY_MIN 256
#define P256_RAW_SIZE 64
#define SEC1_UNCOMPRESSED 0x04

/*
 * DER gives each suite's SubjectPublicKeyInfo one fixed header (RFC 5480, RFC 8410). Comparing it
 * keeps libcrypto's decoders, which read openssl.cnf, out of every program that links this.
 */
static const uint8_t p256_header[] = {0x30, 0x59, 0x30, 0x13, 0x06, 0x07, 0x2a, 0x86, 0x48,
                                      0xce, 0x3d, 0x02, 0x01, 0x06, 0x08, 0x2a, 0x86, 0x48,
                                      0xce, 0x3d, 0x03, 0x01, 0x07, 0x03, 0x42, 0x00};
static const uint8_t ed25519_header[] = {0x30, 0x2a, 0x30, 0x05, 0x06, 0x03,
                                         0x2b, 0x65, 0x70, 0x03, 0x21, 0x00};

static const struct key_form {
    const struct fi_suite *suite;
    struct fi_bytes header;
} key_forms[] = {
    {&fi_es256, {p256_header, sizeof p256_header}},
    {&fi_eddsa, {ed25519_header, sizeof ed25519_header}},
};

bool fi_passkey_set_raw_key(struct fi_credential *credential, const struct fi_suite *suite,
                            struct fi_bytes key, struct fi_fault *fault)
{
    uint8_t point[1 + P256_RAW_SIZE] = {SEC1_UNCOMPRESSED};

    if (suite != &fi_es256 || key.length != P256_RAW_SIZE)
        return fi_credential_set_key(credential, suite, key, fault);
    memcpy(point + 1, key.data, key.length);
    return fi_credential_set_key(credential, suite, (struct fi_bytes){point, sizeof point}, fault);
}

static bool read_key(struct fi_credential *credential, struct fi_span text, struct fi_fault *fault)
{
    uint8_t bytes[KEY_MAX];
    struct fi_writer key = fi_writer_over(bytes, sizeof bytes);

    if (!fi_base64_decode(&key, text, FI_BASE64_PADDED))
        return fi_failf(fault, FI_BAD_INPUT, "the public key is not base64; copy the value again");
    if (key.length == P256_RAW_SIZE)
        return fi_passkey_set_raw_key(credential, &fi_es256, (struct fi_bytes){bytes, key.length},
                                      fault);
    for (size_t i = 0; i < FI_COUNT(key_forms); i++) {
        const struct key_form *const form = &key_forms[i];
        struct fi_reader reader = fi_reader_over(bytes, key.length);

        if (fi_bytes_equal(fi_read_view(&reader, form->header.length), form->header))
            return fi_credential_set_key(credential, form->suite,
                                         fi_read_view(&reader, reader.left), fault);
    }
    return fi_failf(fault, FI_BAD_INPUT,
                    "the public key is %s; FaceIn takes ES256 and EdDSA, so enrol the key again",
                    key.length >= RSA_KEY_MIN ? "the size of an RS256 one" : "of no known type");
}

bool fi_passkey_parse(struct fi_credential *credential, struct fi_span value, const char *rp_id,
                      struct fi_fault *fault)
{
    struct fi_writer handle = fi_writer_over(credential->handle, sizeof credential->handle);
    struct fi_span id;
    struct fi_span key;

    memset(credential, 0, sizeof *credential);
    value = fi_span_trim(value);
    if (!fi_span_skip_caseless(&value, FI_PASSKEY_PREFIX) || !fi_span_split(&value, ',', &id))
        return fi_failf(fault, FI_BAD_INPUT, "not of the form passkey:ID,KEY; copy it again");
    /* A discoverable credential's user id may follow; the credential id is enough to find it. */
    fi_span_split(&value, ',', &key);
    if (!fi_base64_decode(&handle, fi_span_trim(id), FI_BASE64_PADDED) || handle.length == 0)
        return fi_failf(fault, FI_BAD_INPUT,
                        "the credential id is not base64 of 1 to %d bytes; copy the value again",
                        FI_HANDLE_MAX);
    credential->handle_length = handle.length;
    return read_key(credential, fi_span_trim(key), fault) &&
           fi_credential_set_rp_id(credential, fi_span_of(rp_id), fault) &&
           fi_credential_set_label(credential, fi_span_of("passkey"), fault);
}
