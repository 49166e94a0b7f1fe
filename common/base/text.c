#include "common/base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NEAREST_MAX 40

static char lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

struct fi_span fi_span_take(struct fi_span *span, size_t length)
{
    const struct fi_span head = {span->text, MIN(length, span->length)};
    span->text += head.length;
    span->length -= head.length;
    return head;
}

/* The size of the blank at an offset, or 0. Text pasted from a web page has no-break spaces. */
static size_t blank_at(struct fi_span span, size_t at)
{
    const char c = span.text[at];
    if (c == ' ' || (c >= '\t' && c <= '\r'))
        return 1;
    return span.length - at >= 2 && memcmp(span.text + at, NO_BREAK_SPACE, 2) == 0 ? 2 : 0;
}

struct fi_span fi_span_of(const char *text)
{
    return (struct fi_span){text, strlen(text)};
}

struct fi_span fi_span_trim(struct fi_span span)
{
    while (span.length > 0 && blank_at(span, 0) > 0)
        fi_span_take(&span, blank_at(span, 0));
    return fi_span_trim_end(span);
}

struct fi_span fi_span_trim_end(struct fi_span span)
{
    for (;;) {
        if (span.length >= 1 && blank_at(span, span.length - 1) == 1)
            span.length -= 1;
        else if (span.length >= 2 && blank_at(span, span.length - 2) == 2)
            span.length -= 2;
        else
            return span;
    }
}

bool fi_span_skip_caseless(struct fi_span *span, const char *prefix)
{
    const size_t length = strlen(prefix);
    if (length > span->length)
        return false;
    for (size_t i = 0; i < length; i++) {
        if (lower(span->text[i]) != lower(prefix[i]))
            return false;
    }
    fi_span_take(span, length);
    return true;
}

bool fi_span_is_exactly(struct fi_span span, const char *word)
{
    return span.length == strlen(word) && memcmp(span.text, word, span.length) == 0;
}

bool fi_span_is_caseless(struct fi_span span, const char *word)
{
    return fi_span_skip_caseless(&span, word) && span.length == 0;
}

bool fi_span_split(struct fi_span *span, char separator, struct fi_span *head)
{
    const char *const found = memchr(span->text, separator, span->length);
    *head = fi_span_take(span, found != NULL ? (size_t)(found - span->text) : span->length);
    if (found != NULL)
        fi_span_take(span, 1);
    return found != NULL;
}

bool fi_span_word(struct fi_span *span, struct fi_span *word)
{
    size_t length = 0;
    bool quoted = false;

    *span = fi_span_trim(*span);
    for (; length < span->length && (quoted || blank_at(*span, length) == 0); length++) {
        if (span->text[length] == '"')
            quoted = !quoted;
        else if (quoted && span->text[length] == '\\' && length + 1 < span->length)
            length++;
    }
    *word = fi_span_take(span, length);
    return length > 0;
}

bool fi_span_copy(struct fi_span span, char *out, size_t size)
{
    out[0] = '\0';
    if (span.length >= size || memchr(span.text, '\0', span.length) != NULL)
        return false;
    memcpy(out, span.text, span.length);
    out[span.length] = '\0';
    return true;
}

bool fi_span_number(struct fi_span span, uint64_t max, uint64_t *out)
{
    uint64_t value = 0;
    for (size_t i = 0; i < span.length; i++) {
        const uint64_t digit = (uint64_t)(span.text[i] - '0');
        if (digit > 9 || digit > max || value > (max - digit) / 10)
            return false;
        value = value * 10 + digit;
    }
    *out = value;
    return span.length > 0;
}

struct fi_lines fi_lines_over(struct fi_span text)
{
    return (struct fi_lines){.rest = text};
}

static size_t line_length(struct fi_span text)
{
    for (size_t i = 0; i < text.length; i++) {
        if (text.text[i] == '\r' && i + 1 < text.length && text.text[i + 1] == '\n')
            return i + 2;
        if (text.text[i] == '\r' || text.text[i] == '\n')
            return i + 1;
    }
    return text.length;
}

bool fi_lines_next(struct fi_lines *lines, struct fi_span *line)
{
    while (lines->rest.length > 0) {
        lines->raw = fi_span_take(&lines->rest, line_length(lines->rest));
        lines->number++;
        *line = lines->raw;
        /* A byte order mark may start any line, since files get concatenated. */
        fi_span_skip_caseless(line, BYTE_ORDER_MARK);
        *line = fi_span_trim(*line);
        if (line->length > 0 && line->text[0] != '#')
            return true;
    }
    return false;
}

/* Counts the letters added, dropped, replaced or swapped with their neighbour. */
static size_t edit_distance(struct fi_span typed, const char *word)
{
    const size_t columns = MIN(typed.length, NEAREST_MAX);
    size_t rows[3][NEAREST_MAX + 1] = {{0}};
    size_t i = 0;

    for (size_t j = 0; j <= columns; j++)
        rows[0][j] = j;
    for (; word[i] != '\0'; i++) {
        size_t *const row = rows[(i + 1) % 3];
        const size_t *const last = rows[i % 3];

        row[0] = i + 1;
        for (size_t j = 0; j < columns; j++) {
            const size_t replace = last[j] + (lower(typed.text[j]) == word[i] ? 0 : 1);
            row[j + 1] = MIN(replace, MIN(last[j + 1], row[j]) + 1);
            if (i > 0 && j > 0 && lower(typed.text[j]) == word[i - 1] &&
                lower(typed.text[j - 1]) == word[i])
                row[j + 1] = MIN(row[j + 1], rows[(i + 2) % 3][j - 1] + 1);
        }
    }
    return rows[i % 3][columns];
}

/* A word is near if about one letter in four is wrong, or if three or more begin it. */
void fi_nearest_offer(struct fi_nearest *nearest, const char *word)
{
    const struct fi_span typed = nearest->typed;
    const size_t distance = edit_distance(typed, word);
    const bool begins = typed.length >= 3 && strncmp(word, typed.text, typed.length) == 0;

    fi_append(nearest->choices, sizeof nearest->choices, "%s%s",
              nearest->choices[0] != '\0' ? ", " : "", word);
    if ((begins || 4 * distance <= strlen(word) + 1) &&
        (nearest->word == NULL || distance < nearest->distance)) {
        nearest->word = word;
        nearest->distance = distance;
    }
}

struct fi_advice fi_nearest_advice(const struct fi_nearest *nearest, const char *before,
                                   const char *after, const char *otherwise)
{
    struct fi_advice advice = {""};

    if (nearest->word != NULL)
        fi_append(advice.text, sizeof advice.text, "; did you mean %s%s%s?", before, nearest->word,
                  after);
    else if (otherwise != NULL)
        fi_append(advice.text, sizeof advice.text, "%s", otherwise);
    else
        fi_append(advice.text, sizeof advice.text, "; use one of: %s", nearest->choices);
    return advice;
}

bool fi_append(char *out, size_t size, const char *format, ...)
{
    const size_t used = strnlen(out, size - 1);
    va_list arguments;

    va_start(arguments, format);
    const int wanted = vsnprintf(out + used, size - used, format, arguments);
    va_end(arguments);
    return wanted >= 0 && (size_t)wanted < size - used;
}
