#include "common/base/escape.h"

#include <stdio.h>
#include <string.h>

#define LOG_VALUE_MAX 600
#define LAST_LOG_VALUE_MAX 3072

static const struct {
    uint32_t first;
    uint32_t last;
} unprintable[] = {
    {0x0000, 0x001f}, {0x007f, 0x00a0}, {0x00ad, 0x00ad}, {0x034f, 0x034f},
    {0x061c, 0x061c}, {0x115f, 0x1160}, {0x180e, 0x180e}, {0x200b, 0x200f},
    {0x2028, 0x202e}, {0x2060, 0x206f}, {0x3164, 0x3164}, {0xd800, 0xdfff},
    {0xfeff, 0xfeff}, {0xffa0, 0xffa0}, {0xfff0, 0xffff}, {0xe0000, UINT32_MAX},
};

/* The size of the printable character that text starts with, or 0. */
static size_t printable_size(struct fi_span text)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const uint8_t lead = (uint8_t)text.text[0];
    const size_t size = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;

    if ((lead & 0xc0) == 0x80 || lead >= 0xf8 || size > text.length)
        return 0;
    uint32_t point = size == 1 ? lead : lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if (((uint8_t)text.text[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | ((uint8_t)text.text[i] & 0x3fU);
    }
    for (size_t i = 0; i < FI_COUNT(unprintable); i++) {
        if (point >= unprintable[i].first && point <= unprintable[i].last)
            return 0;
    }
    return point < least[size] ? 0 : size;
}

bool fi_printable(struct fi_span text)
{
    while (text.length > 0) {
        const size_t size = printable_size(text);
        if (size == 0)
            return false;
        text = (struct fi_span){text.text + size, text.length - size};
    }
    return true;
}

/* Writes the first character's shown form and returns how many bytes it stands for. */
static size_t escape_first(char piece[static 5], struct fi_span text, const char *also)
{
    const size_t size = printable_size(text);
    const char first = text.text[0];

    if (size == 0 || strchr(also, first) != NULL) {
        snprintf(piece, 5, "\\x%02x", (uint8_t)first);
        return 1;
    }
    if (first == '\\' || first == '"')
        *piece++ = '\\';
    memcpy(piece, text.text, size);
    piece[size] = '\0';
    return size;
}

void fi_escape(char *out, size_t size, struct fi_span text, const char *also)
{
    size_t length = 0;
    size_t mark_at = 0;

    out[0] = '\0';
    while (text.length > 0) {
        char piece[5];
        const size_t taken = escape_first(piece, text, also);
        const size_t piece_length = strlen(piece);
        if (length + piece_length >= size) {
            snprintf(out + mark_at, size - mark_at, FI_SHORTENED);
            return;
        }
        memcpy(out + length, piece, piece_length + 1);
        length += piece_length;
        if (length + sizeof FI_SHORTENED <= size)
            mark_at = length;
        text = (struct fi_span){text.text + taken, text.length - taken};
    }
}

struct fi_shown fi_shown_span(struct fi_span text)
{
    struct fi_shown shown;
    fi_escape(shown.text, sizeof shown.text, text, "");
    return shown;
}

struct fi_shown fi_shown(const char *text)
{
    return fi_shown_span(fi_span_of(text));
}

static void append_field(char *line, size_t size, const char *name, const char *value, size_t room)
{
    char escaped[LAST_LOG_VALUE_MAX];

    /* With '=' escaped, not even a plain grep takes part of a value for a field. */
    fi_escape(escaped, room, fi_span_of(value), "=");
    const char *const quote = escaped[0] == '\0' || strpbrk(escaped, " \\'") != NULL ? "\"" : "";
    fi_append(line, size, "%s%s=%s%s%s", line[0] != '\0' ? " " : "", name, quote, escaped, quote);
}

void fi_append_log_field(char *line, size_t size, const char *name, const char *value)
{
    append_field(line, size, name, value, LOG_VALUE_MAX);
}

void fi_append_last_log_field(char *line, size_t size, const char *name, const char *value)
{
    append_field(line, size, name, value, LAST_LOG_VALUE_MAX);
}
