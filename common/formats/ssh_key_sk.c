/* OpenSSH's security keys as credentials. The module needs only ssh_key.c's fingerprints. */
#include "common/formats/ssh_key.h"

#define P256_NAME "nistp256"

const struct fi_suite *fi_sk_suite(struct fi_bytes type)
{
    if (fi_bytes_equal(type, fi_bytes_of(FI_SK_ECDSA)))
        return &fi_es256;
    return fi_bytes_equal(type, fi_bytes_of(FI_SK_ED25519)) ? &fi_eddsa : NULL;
}

const char *fi_sk_type(const struct fi_suite *suite)
{
    return suite == &fi_es256 ? FI_SK_ECDSA : FI_SK_ED25519;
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
