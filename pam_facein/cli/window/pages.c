#include "pam_facein/cli/window/pages.h"

#include <string.h>

#define COLUMNS 64
#define LINES_MAX 16
/* Of a pinentry's line of 1,000 bytes, what its command, the numbering and a footer leave. */
#define ROOM 700

/* The bytes of the first character, or of the escape that stands for one. */
static size_t first_unit(const char *text)
{
    size_t size = 1;

    if (text[0] == '\\')
        return strnlen(text, text[1] == 'x' ? 4 : 2);
    while (((uint8_t)text[size] & 0xc0) == 0x80)
        size++;
    return size;
}

/* How much of the text fits a line. What is not ASCII may be twice as wide. */
static size_t first_line(const char *text, size_t columns)
{
    size_t length = 0;
    size_t at_blank = 0;

    for (size_t used = 0; text[length] != '\0';) {
        const size_t size = first_unit(text + length);

        if (text[length] == ' ' && length > 0 && text[length - 1] != ' ')
            at_blank = length;
        used += (uint8_t)text[length] >= 0x80 ? 2 : size;
        if (used > columns)
            return at_blank > 0 ? at_blank : length;
        length += size;
    }
    return length;
}

void pages_add(struct pages *pages, const char *label, const char *margin, const char *text)
{
    do {
        const size_t length = first_line(text, COLUMNS - strlen(label));
        const char next = text[length];

        pages->overflowed |= !fi_append(pages->lines, sizeof pages->lines, "%s%.*s%s\n", label,
                                        (int)length, text, next != '\0' && next != ' ' ? "\\" : "");
        text += length + (next == ' ' ? 1 : 0);
        label = margin;
    } while (*text != '\0');
}

/* A pinentry takes three bytes for each percent sign, as for the end of the line. */
static size_t cost(struct fi_span line)
{
    size_t bytes = line.length + 3;

    for (size_t i = 0; i < line.length; i++)
        bytes += line.text[i] == '%' ? 2 : 0;
    return bytes;
}

static struct fi_span take_page(const struct pages *pages, struct fi_span *rest)
{
    size_t used = cost(fi_span_of(pages->heading));
    struct fi_span ahead = *rest;
    struct fi_span line;
    size_t length = 0;

    for (size_t count = 0; count < LINES_MAX && fi_span_split(&ahead, '\n', &line); count++) {
        used += cost(line);
        if (used > ROOM && count > 0)
            break;
        length += line.length + 1;
    }
    return fi_span_take(rest, length > 0 ? length : rest->length);
}

size_t pages_count(const struct pages *pages)
{
    struct fi_span rest = fi_span_of(pages->lines);
    size_t count = 1;

    for (take_page(pages, &rest); rest.length > 0; take_page(pages, &rest))
        count++;
    return count;
}

struct page pages_get(const struct pages *pages, size_t number, const char *footer)
{
    const size_t count = pages_count(pages);
    struct fi_span rest = fi_span_of(pages->lines);
    struct fi_span lines = take_page(pages, &rest);
    struct page page = {""};

    for (size_t i = 0; i < number; i++)
        lines = take_page(pages, &rest);
    fi_append(page.text, sizeof page.text, "%s", pages->heading);
    if (count > 1)
        fi_append(page.text, sizeof page.text, " (page %zu of %zu)", number + 1, count);
    fi_append(page.text, sizeof page.text, "\n\n%.*s\n%s", (int)lines.length, lines.text, footer);
    return page;
}
