/* An OpenSSH key file (PROTOCOL.key, PROTOCOL.u2f). A security key's holds a handle, no secret. */
#include <sodium.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/formats/ssh_key.h"
#include "common/formats/ssh_key_line.h"
#include "pam_facein/cli/import/import_format.h"
#include "pam_facein/cli/import/u2f_context.h"

#define HEADER "-----BEGIN OPENSSH PRIVATE KEY-----"
#define TRAILER "-----END OPENSSH PRIVATE KEY-----"
#define MAGIC "openssh-key-v1"
#define TEXT_MAX 16384
#define FLAG_VERIFY_REQUIRED 0x04

static bool recognises(struct fi_span line)
{
    return fi_span_skip_caseless(&line, "-----BEGIN ") &&
           memmem(line.text, line.length, "PRIVATE KEY", strlen("PRIVATE KEY")) != NULL;
}

static bool damaged(struct fi_fault *fault)
{
    return fi_failf(fault, FI_BAD_INPUT, "the key file is damaged or cut short; copy it again");
}

static bool read_private_part(struct fi_credential *credential, struct fi_bytes part,
                              struct fi_fault *fault)
{
    struct fi_reader reader = fi_reader_over(part.data, part.length);
    const uint32_t check = fi_read_u32(&reader);

    if (fi_read_u32(&reader) != check || !fi_sk_read(&reader, credential, fault))
        return damaged(fault);
    credential->always_verify |= (fi_read_u8(&reader) & FLAG_VERIFY_REQUIRED) != 0;
    const struct fi_bytes handle = fi_read_field(&reader, FI_PREFIX_32);
    fi_read_field(&reader, FI_PREFIX_32); /* reserved */
    const struct fi_bytes comment = fi_read_field(&reader, FI_PREFIX_32);
    if (reader.failed || handle.length == 0 || handle.length > sizeof credential->handle)
        return damaged(fault);
    memcpy(credential->handle, handle.data, handle.length);
    credential->handle_length = handle.length;
    fi_ssh_key_label(credential, (struct fi_span){(const char *)comment.data, comment.length});
    return true;
}

static bool read_container(struct fi_credential *credential, struct fi_reader reader,
                           struct fi_fault *fault)
{
    const struct fi_bytes magic = fi_read_view(&reader, sizeof MAGIC);
    const struct fi_bytes cipher = fi_read_field(&reader, FI_PREFIX_32);

    fi_read_field(&reader, FI_PREFIX_32); /* the key derivation, and its options */
    fi_read_field(&reader, FI_PREFIX_32);
    const uint32_t keys = fi_read_u32(&reader);
    const struct fi_bytes public_part = fi_read_field(&reader, FI_PREFIX_32);
    const struct fi_bytes private_part = fi_read_field(&reader, FI_PREFIX_32);
    struct fi_reader public_reader = fi_reader_over(public_part.data, public_part.length);

    if (reader.failed || memcmp(magic.data, MAGIC, sizeof MAGIC) != 0 || keys != 1)
        return damaged(fault);
    if (!fi_sk_read(&public_reader, credential, fault))
        return false;
    if (!fi_bytes_equal(cipher, fi_bytes_of("none")))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the key file is encrypted; take the passphrase off a copy with "
                        "'ssh-keygen -p', and import that");
    const struct fi_key_id announced = credential->id;
    return read_private_part(credential, private_part, fault) &&
           (fi_key_id_equal(&announced, &credential->id) || damaged(fault));
}

/* Reads on from the header to the trailer. The buffers may hold an ordinary, secret key. */
static bool read_key(struct fi_credential *credential, struct source *source,
                     struct fi_fault *fault)
{
    char text[TEXT_MAX];
    uint8_t bytes[TEXT_MAX];
    struct fi_writer joined = fi_writer_over(text, sizeof text);
    struct fi_writer decoded = fi_writer_over(bytes, sizeof bytes);
    struct fi_span line;
    bool ended = false;

    while (!ended && source_next(source, &line)) {
        ended = fi_span_is_caseless(line, TRAILER);
        if (!ended)
            fi_write_raw(&joined, line.text, line.length);
    }
    const bool sound =
        ended && !joined.failed &&
        fi_base64_decode(&decoded, (struct fi_span){text, joined.length}, FI_BASE64_PADDED);
    const bool ok = sound ? read_container(credential, fi_reader_over(bytes, decoded.length), fault)
                          : damaged(fault);
    sodium_memzero(text, sizeof text);
    sodium_memzero(bytes, sizeof bytes);
    return ok;
}

static bool read_file(struct importer *importer, struct fi_fault *fault)
{
    struct source *const source = &importer->source;
    struct u2f_context u2f;
    struct fi_span line;

    /* With sshformat, pam_u2f reads such a file and may demand more than the file does. */
    if (!u2f_context_find(&u2f, importer, fault))
        return false;
    while (source_next(source, &line)) {
        const struct place place = {source->lines.number, 0};
        struct fi_credential credential = {.always_verify =
                                               u2f.read_here && u2f.setup.always_verify};
        struct fi_fault cause;

        if (recognises(line) && !fi_span_is_caseless(line, HEADER))
            return fi_failf(fault, FI_BAD_INPUT,
                            "%s is a private key, but not a security key's; make one with "
                            "'ssh-keygen -t ecdsa-sk'",
                            source->name.text);
        if (!recognises(line))
            importer_skip(importer, place, "text outside the key; give other keys in another file");
        else if (!read_key(&credential, source, &cause))
            importer_skip(importer, place, cause.message);
        else if (!importer_offer(importer, place, importer->user, &credential, fault))
            return false;
    }
    return true;
}

const struct import_format import_ssh_private = {
    .name = "an OpenSSH key file", .recognises = recognises, .read_file = read_file};
