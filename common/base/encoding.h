/* Base64 and hexadecimal, through libsodium, which accepts only canonical input. */
#ifndef FACEIN_BASE_ENCODING_H
#define FACEIN_BASE_ENCODING_H

#include "common/base/text.h"
#include "common/base/wire.h"

#define FI_BASE64_SIZE(bytes) (((bytes) + 2) / 3 * 4 + 1)

enum fi_base64 {
    FI_BASE64_PADDED,   /* standard alphabet: files */
    FI_BASE64_UNPADDED, /* standard alphabet: SSH fingerprints */
    FI_BASE64_URL,      /* URL-safe alphabet, no padding: challenges and proofs */
};

/* Appends to a C string. */
FI_CHECKED bool fi_base64_append(char *out, size_t size, struct fi_bytes bytes,
                                 enum fi_base64 form);
/* Appends the decoded bytes to a writer. The whole text must decode. */
FI_CHECKED bool fi_base64_decode(struct fi_writer *out, struct fi_span text, enum fi_base64 form);
/* Decodes a protocol line: exactly the marker, then at least one byte in FI_BASE64_URL. */
FI_CHECKED bool fi_marked_decode(struct fi_writer *out, struct fi_span line, const char *marker);
/* The text must be exactly length bytes, in either case. */
FI_CHECKED bool fi_hex_decode(uint8_t *out, size_t length, struct fi_span text);

#endif
