#include "common/formats/ssh_key.h"

#include <sodium.h>

#include "common/base/encoding.h"

#define BLOB_MAX 16384

/* After its type and a nonce, a certificate holds the plain key's own fields. */
static const struct certified {
    const char *certificate;
    const char *plain;
    uint8_t fields;
} certified[] = {
    {"ssh-ed25519-cert-v01@openssh.com", "ssh-ed25519", 1},
    {"ssh-rsa-cert-v01@openssh.com", "ssh-rsa", 2},
    {"ecdsa-sha2-nistp256-cert-v01@openssh.com", "ecdsa-sha2-nistp256", 2},
    {"ecdsa-sha2-nistp384-cert-v01@openssh.com", "ecdsa-sha2-nistp384", 2},
    {"ecdsa-sha2-nistp521-cert-v01@openssh.com", "ecdsa-sha2-nistp521", 2},
    {"sk-ssh-ed25519-cert-v01@openssh.com", FI_SK_ED25519, 2},
    {"sk-ecdsa-sha2-nistp256-cert-v01@openssh.com", FI_SK_ECDSA, 3},
};

bool fi_ssh_fingerprint(struct fi_binding *out, struct fi_bytes blob)
{
    uint8_t bytes[BLOB_MAX];
    struct fi_writer plain = fi_writer_over(bytes, sizeof bytes);
    struct fi_reader reader = fi_reader_over(blob.data, blob.length);
    const struct fi_bytes type = fi_read_field(&reader, FI_PREFIX_32);

    for (size_t i = 0; i < FI_COUNT(certified); i++) {
        if (!fi_bytes_equal(type, fi_bytes_of(certified[i].certificate)))
            continue;
        fi_read_field(&reader, FI_PREFIX_32);
        fi_write_text(&plain, FI_PREFIX_32, certified[i].plain);
        for (uint8_t count = 0; count < certified[i].fields; count++) {
            const struct fi_bytes field = fi_read_field(&reader, FI_PREFIX_32);
            fi_write_field(&plain, FI_PREFIX_32, field.data, field.length);
        }
        blob = (struct fi_bytes){bytes, plain.length};
    }
    out->present = type.length > 0 && !reader.failed && !plain.failed &&
                   crypto_hash_sha256(out->fingerprint, blob.data, blob.length) == 0;
    return out->present;
}

bool fi_ssh_fingerprint_base64(struct fi_binding *out, struct fi_span text)
{
    uint8_t bytes[BLOB_MAX];
    struct fi_writer blob = fi_writer_over(bytes, sizeof bytes);

    out->present = false;
    return fi_base64_decode(&blob, text, FI_BASE64_PADDED) &&
           fi_ssh_fingerprint(out, (struct fi_bytes){bytes, blob.length});
}
