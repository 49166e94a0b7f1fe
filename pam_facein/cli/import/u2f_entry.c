#include "pam_facein/cli/import/u2f_entry.h"

#include <string.h>

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/formats/passkey.h"

bool u2f_field(struct fi_span *rest, char separator, struct fi_span *field)
{
    *field = fi_span_of("");
    while (field->length == 0 && rest->length > 0) {
        fi_span_split(rest, separator, field);
        *field = fi_span_trim(*field);
    }
    return field->length > 0;
}

bool u2f_entry_whole(struct fi_span entry)
{
    struct fi_span handle;
    struct fi_span key;

    return u2f_field(&entry, ',', &handle) && u2f_field(&entry, ',', &key);
}

static bool mentions(struct fi_span text, const char *word)
{
    for (; text.length > 0; text.text++, text.length--) {
        if (fi_span_skip_caseless(&text, word))
            return true;
    }
    return false;
}

static bool read_handle(struct fi_credential *credential, struct fi_span text, bool old,
                        struct fi_fault *fault)
{
    struct fi_writer handle = fi_writer_over(credential->handle, sizeof credential->handle);

    credential->resident = !old && fi_span_is_caseless(text, "*");
    if (!credential->resident && !fi_base64_decode(&handle, text, FI_BASE64_PADDED) &&
        !(old && fi_base64_decode(&handle, text, FI_BASE64_URL)))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the key handle is not base64 of 1 to %d bytes; restore the line",
                        FI_HANDLE_MAX);
    credential->handle_length = handle.length;
    return true;
}

static bool read_old_key(struct fi_credential *credential, struct fi_span text,
                         struct fi_fault *fault)
{
    uint8_t point[FI_POINT_MAX];

    if (!fi_hex_decode(point, sizeof point, text))
        return fi_failf(fault, FI_BAD_INPUT,
                        "it has no type, and its key is not the old format's 130 hexadecimal "
                        "digits; restore the line if it was cut short");
    return fi_credential_set_key(credential, &fi_es256, (struct fi_bytes){point, sizeof point},
                                 fault);
}

static bool read_key(struct fi_credential *credential, struct fi_span text, struct fi_span type,
                     struct fi_fault *fault)
{
    const struct fi_suite *const suite = fi_suite_named(type);
    uint8_t bytes[FI_POINT_MAX];
    struct fi_writer key = fi_writer_over(bytes, sizeof bytes);

    if (suite == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "its type is %s, and FaceIn takes ES256 and EdDSA; run 'facein enroll' "
                        "with that key",
                        fi_span_is_caseless(type, "rs256") ? "RS256" : "unknown");
    if (!fi_base64_decode(&key, text, FI_BASE64_PADDED))
        return fi_failf(fault, FI_BAD_INPUT,
                        "the public key is not base64 of a key; restore the line");
    return fi_passkey_set_raw_key(credential, suite, (struct fi_bytes){bytes, key.length}, fault);
}

bool u2f_entry_parse(struct fi_credential *credential, struct fi_span entry,
                     const struct u2f_setup *setup, struct fi_fault *fault)
{
    struct fi_span handle;
    struct fi_span key;
    struct fi_span type;

    memset(credential, 0, sizeof *credential);
    u2f_field(&entry, ',', &handle);
    u2f_field(&entry, ',', &key);
    const bool old = !u2f_field(&entry, ',', &type);
    credential->always_verify =
        setup->always_verify || mentions(entry, "+pin") || mentions(entry, "+verification");
    return (old ? read_old_key(credential, key, fault) : read_key(credential, key, type, fault)) &&
           read_handle(credential, handle, old, fault) &&
           fi_credential_set_rp_id(credential, fi_span_of(old ? setup->appid : setup->origin),
                                   fault) &&
           fi_credential_set_label(credential, fi_span_of("u2f"), fault);
}
