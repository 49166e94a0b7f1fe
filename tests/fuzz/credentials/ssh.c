/* OpenSSH keys, their lines, and host key files. */
#include <sodium.h>

#include "common/formats/ssh_key.h"
#include "common/formats/ssh_key_line.h"
#include "common/verifier/host_keys.h"
#include "tests/fuzz/support/fuzz.h"

PARSER('k', ssh_key)
{
    struct fi_reader reader = as_reader(input);
    struct fi_credential credential = {.label = "ssh"};
    uint8_t bytes[FI_SK_BLOB_MAX];
    struct fi_writer again = fi_writer_over(bytes, sizeof bytes);

    if (!explained(fi_sk_read(&reader, &credential, &fault)))
        return;
    require_storable(&credential);
    fi_sk_write(&again, &credential);
    input.length -= reader.left;
    REQUIRE(fi_bytes_equal(as_bytes(input), (struct fi_bytes){bytes, again.length}));
}

PARSER('g', ssh_fingerprint)
{
    struct fi_binding binding;
    uint8_t digest[crypto_hash_sha256_BYTES];

    if (!fi_ssh_fingerprint(&binding, as_bytes(input))) {
        REQUIRE(!binding.present);
        return;
    }
    crypto_hash_sha256(digest, as_bytes(input).data, input.length);
    REQUIRE(memcmp(digest, binding.fingerprint, sizeof digest) == 0 ||
            memmem(input.text, input.length, "-cert-v01@", strlen("-cert-v01@")) != NULL);
}

PARSER('s', ssh_key_line)
{
    struct fi_credential credential, again;
    char line[FI_SSH_KEY_LINE_SIZE];

    if (!explained(fi_ssh_key_line_parse(&credential, input, &fault)))
        return;
    REQUIRE(fi_ssh_key_line_recognised(input) && fi_credential_is_openssh(&credential));
    require_storable(&credential);
    REQUIRE(fi_ssh_key_line_format(&credential, line) && is_harmless(line));
    REQUIRE(fi_ssh_key_line_parse(&again, fi_span_of(line), &fault));
    REQUIRE(credentials_equal(&credential, &again));
}

PARSER('h', host_keys)
{
    struct fi_host_keys keys = {0};

    fi_host_keys_parse(&keys, input);
    const size_t count = keys.count;
    for (size_t copies = 1; count > 0 && keys.count < FI_HOST_KEYS_MAX; copies++) {
        REQUIRE(keys.count == copies * count);
        fi_host_keys_parse(&keys, input);
    }
    REQUIRE(keys.count <= FI_HOST_KEYS_MAX);
}
