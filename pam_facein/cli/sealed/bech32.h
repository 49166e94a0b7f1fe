/* Bech32 as age uses it for keys: BIP 173 with no limit of 90 characters. */
#ifndef FACEIN_CLI_SEALED_BECH32_H
#define FACEIN_CLI_SEALED_BECH32_H

#include "common/base/text.h"
#include "common/base/wire.h"

/* Appends to a C string, in the letter case of the prefix. */
FI_CHECKED bool bech32_append(char *out, size_t size, const char *prefix, struct fi_bytes data);
/* The text must hold exactly length bytes. It may have been typed: case and blanks do not count. */
FI_CHECKED bool bech32_decode(uint8_t *out, size_t length, const char *prefix, struct fi_span text);

#endif
