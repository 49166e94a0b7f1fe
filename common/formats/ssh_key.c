#include "common/formats/ssh_key.h"

#include <sodium.h>

#include "common/base/encoding.h"

#define BLOB_MAX 16384
#define P256_NAME "nistp256"
#define SK_ECDSA "sk-ecdsa-sha2-nistp256@openssh.com"
#define SK_ED25519 "sk-ssh-ed25519@openssh.com"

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
    {"sk-ssh-ed25519-cert-v01@openssh.com", SK_ED25519, 2},
    {"sk-ecdsa-sha2-nistp256-cert-v01@openssh.com", SK_ECDSA, 3},
};

const struct fi_suite *fi_sk_suite(struct fi_bytes type)
{
    if (fi_bytes_equal(type, fi_bytes_of(SK_ECDSA)))
        return &fi_es256;
    return fi_bytes_equal(type, fi_bytes_of(SK_ED25519)) ? &fi_eddsa : NULL;
}

const char *fi_sk_type(const struct fi_suite *suite)
{
    return suite == &fi_es256 ? SK_ECDSA : SK_ED25519;
}

bool fi_sk_read(struct fi_reader *reader, struct fi_credential *credential, struct fi_fault *fault)
{
    const struct fi_suite *const suite = fi_sk_suite(fi_read_field(reader, FI_PREFIX_32));

    if (suite == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "not a security key's; make one with 'ssh-keygen -t ecdsa-sk'");
    const bool right_curve =
        suite != &fi_es256 ||
        fi_bytes_equal(fi_read_field(reader, FI_PREFIX_32), fi_bytes_of(P256_NAME));
    const struct fi_bytes key = fi_read_field(reader, FI_PREFIX_32);
    const struct fi_bytes application = fi_read_field(reader, FI_PREFIX_32);
    if (!right_curve || reader->failed)
        return fi_failf(fault, FI_BAD_INPUT, "the key is damaged or cut short; copy it again");
    return fi_credential_set_key(credential, suite, key, fault) &&
           fi_credential_set_rp_id(
               credential, (struct fi_span){(const char *)application.data, application.length},
               fault);
}

void fi_sk_write(struct fi_writer *writer, const struct fi_credential *credential)
{
    fi_write_text(writer, FI_PREFIX_32, fi_sk_type(credential->suite));
    if (credential->suite == &fi_es256)
        fi_write_text(writer, FI_PREFIX_32, P256_NAME);
    fi_write_field(writer, FI_PREFIX_32, credential->key.bytes, credential->suite->point_size);
    fi_write_text(writer, FI_PREFIX_32, credential->rp_id);
}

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
