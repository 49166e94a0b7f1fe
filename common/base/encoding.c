#include "common/base/encoding.h"

#include <sodium.h>
#include <string.h>

static const int variants[] = {
    [FI_BASE64_PADDED] = sodium_base64_VARIANT_ORIGINAL,
    [FI_BASE64_UNPADDED] = sodium_base64_VARIANT_ORIGINAL_NO_PADDING,
    [FI_BASE64_URL] = sodium_base64_VARIANT_URLSAFE_NO_PADDING,
};

bool fi_base64_append(char *out, size_t size, struct fi_bytes bytes, enum fi_base64 form)
{
    const size_t used = strlen(out);

    /* libsodium aborts the process on a short buffer. */
    if (sodium_base64_encoded_len(bytes.length, variants[form]) > size - used)
        return false;
    sodium_bin2base64(out + used, size - used, bytes.data, bytes.length, variants[form]);
    return true;
}

bool fi_base64_decode(struct fi_writer *out, struct fi_span text, enum fi_base64 form)
{
    size_t length = 0;

    /* Where char is signed, libsodium 1.0.18 reads any byte above 127 as the last digit. */
    for (size_t i = 0; i < text.length; i++) {
        if ((uint8_t)text.text[i] > 127)
            return false;
    }
    if (sodium_base642bin(out->data + out->length, out->capacity - out->length, text.text,
                          text.length, NULL, &length, NULL, variants[form]) != 0)
        return false;
    out->length += length;
    return true;
}

bool fi_marked_decode(struct fi_writer *out, struct fi_span line, const char *marker)
{
    const size_t length = strlen(marker);
    return line.length > length && memcmp(line.text, marker, length) == 0 &&
           fi_base64_decode(out, (struct fi_span){line.text + length, line.length - length},
                            FI_BASE64_URL);
}

bool fi_hex_decode(uint8_t *out, size_t length, struct fi_span text)
{
    return text.length == 2 * length &&
           sodium_hex2bin(out, length, text.text, text.length, NULL, NULL, NULL) == 0;
}
