#include "pam_facein/cli/tokens/scan.h"

#include <ctype.h>
#include <string.h>

static bool is_among(char character, const char *characters)
{
    return character != '\0' && strchr(characters, character) != NULL;
}

bool span_begins_caseless(struct fi_span span, const char *start)
{
    return fi_span_skip_caseless(&span, start);
}

bool span_ends_caseless(struct fi_span span, const char *end)
{
    if (span.length < strlen(end))
        return false;
    fi_span_take(&span, span.length - strlen(end));
    return fi_span_is_caseless(span, end);
}

bool span_begins_with_any(struct fi_span span, const char *characters)
{
    return span.length > 0 && is_among(span.text[0], characters);
}

bool span_is_made_of(struct fi_span span, const char *characters)
{
    span_take_while(&span, characters);
    return span.length == 0;
}

static struct fi_span take_run(struct fi_span *span, const char *characters, bool among)
{
    size_t length = 0;

    while (length < span->length && is_among(span->text[length], characters) == among)
        length++;
    return fi_span_take(span, length);
}

struct fi_span span_take_while(struct fi_span *span, const char *characters)
{
    return take_run(span, characters, true);
}

struct fi_span span_take_until(struct fi_span *span, const char *characters)
{
    return take_run(span, characters, false);
}

bool span_skip_past(struct fi_span *span, const char *part)
{
    const char *const found =
        span->length > 0 ? memmem(span->text, span->length, part, strlen(part)) : NULL;

    if (found != NULL)
        fi_span_take(span, (size_t)(found - span->text) + strlen(part));
    return found != NULL;
}

struct fi_span span_after_last(struct fi_span span, char separator)
{
    const char *const found = memrchr(span.text, separator, span.length);

    if (found != NULL)
        fi_span_take(&span, (size_t)(found - span.text) + 1);
    return span;
}

struct fi_span span_unquoted(struct fi_span span)
{
    if (span.length >= 2 && span_begins_with_any(span, "\"'") &&
        span.text[span.length - 1] == span.text[0])
        return (struct fi_span){span.text + 1, span.length - 2};
    return span;
}

bool span_is_one_line(struct fi_span span)
{
    if (memchr(span.text, '\0', span.length) != NULL)
        return false;
    span_take_until(&span, "\r\n");
    return span.length == 0;
}

bool lines_next_any(struct fi_lines *lines, struct fi_span *line)
{
    if (lines->rest.length == 0)
        return false;
    lines->raw = span_take_until(&lines->rest, "\r\n");
    lines->raw.length += fi_span_skip_caseless(&lines->rest, "\r");
    lines->raw.length += fi_span_skip_caseless(&lines->rest, "\n");
    lines->number++;
    *line = fi_span_trim(lines_untrimmed(lines));
    return true;
}

struct fi_span lines_untrimmed(const struct fi_lines *lines)
{
    struct fi_span raw = lines->raw;

    while (fi_span_skip_caseless(&raw, BYTE_ORDER_MARK))
        continue;
    return span_take_until(&raw, "\r\n");
}

void lower_ascii(char *text)
{
    for (; *text != '\0'; text++)
        *text = (char)tolower((unsigned char)*text);
}
