#include "pam_facein/cli/sealed/bech32.h"

#include <ctype.h>
#include <string.h>

#define WORD_BITS 5U
#define WORD_MASK 31U
#define CHECKSUM_WORDS 6U

static const char alphabet[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";

static uint32_t checksum_add(uint32_t sum, uint32_t word)
{
    static const uint32_t generator[] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                         0x2a1462b3};
    uint32_t next = (sum & 0x1ffffff) << WORD_BITS ^ word;

    for (unsigned i = 0; i < FI_COUNT(generator); i++)
        next ^= (sum >> (25 + i) & 1) * generator[i];
    return next;
}

static uint32_t checksum_begin(const char *prefix)
{
    uint32_t sum = 1;

    for (const char *c = prefix; *c != '\0'; c++)
        sum = checksum_add(sum, (uint32_t)tolower((uint8_t)*c) >> WORD_BITS);
    sum = checksum_add(sum, 0);
    for (const char *c = prefix; *c != '\0'; c++)
        sum = checksum_add(sum, (uint32_t)tolower((uint8_t)*c) & WORD_MASK);
    return sum;
}

static size_t words_for(size_t bytes)
{
    return (8 * bytes + WORD_BITS - 1) / WORD_BITS;
}

static uint32_t word_at(struct fi_bytes data, size_t index)
{
    const size_t byte = index * WORD_BITS / 8;
    const uint32_t pair =
        (uint32_t)data.data[byte] << 8 | (byte + 1 < data.length ? data.data[byte + 1] : 0U);

    return pair >> (16 - WORD_BITS - index * WORD_BITS % 8) & WORD_MASK;
}

static bool append_word(char *out, size_t size, const char *prefix, uint32_t word)
{
    return fi_append(out, size, "%c",
                     isupper((uint8_t)prefix[0]) ? toupper(alphabet[word]) : alphabet[word]);
}

bool bech32_append(char *out, size_t size, const char *prefix, struct fi_bytes data)
{
    uint32_t sum = checksum_begin(prefix);
    bool ok = fi_append(out, size, "%s1", prefix);

    for (size_t i = 0; ok && i < words_for(data.length); i++) {
        sum = checksum_add(sum, word_at(data, i));
        ok = append_word(out, size, prefix, word_at(data, i));
    }
    for (unsigned i = 0; i < CHECKSUM_WORDS; i++)
        sum = checksum_add(sum, 0);
    for (unsigned i = CHECKSUM_WORDS; ok && i > 0; i--)
        ok = append_word(out, size, prefix, (sum ^ 1) >> (WORD_BITS * (i - 1)) & WORD_MASK);
    return ok;
}

bool bech32_decode(uint8_t *out, size_t length, const char *prefix, struct fi_span text)
{
    struct fi_writer bytes = fi_writer_over(out, length);
    uint32_t sum = checksum_begin(prefix);
    uint32_t spare = 0;
    unsigned spare_bits = 0;
    size_t count = 0;

    text = fi_span_trim(text);
    if (!fi_span_skip_caseless(&text, prefix) || !fi_span_skip_caseless(&text, "1"))
        return false;
    for (; (text = fi_span_trim(text)).length > 0; count++) {
        const char *const found =
            memchr(alphabet, tolower((uint8_t)fi_span_take(&text, 1).text[0]), WORD_MASK + 1);

        if (found == NULL)
            return false;
        sum = checksum_add(sum, (uint32_t)(found - alphabet));
        if (count >= words_for(length))
            continue;
        spare = spare << WORD_BITS | (uint32_t)(found - alphabet);
        spare_bits += WORD_BITS;
        if (spare_bits >= 8) {
            spare_bits -= 8;
            fi_write_u8(&bytes, (uint8_t)(spare >> spare_bits));
            spare &= (1U << spare_bits) - 1;
        }
    }
    return count == words_for(length) + CHECKSUM_WORDS && sum == 1 && spare == 0 && !bytes.failed;
}
