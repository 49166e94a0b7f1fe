#include "pam_facein/cli/window/pages.h"

#include <string.h>

#include "common/base/escape.h"

/* In fifths of an em. GTK breaks a wider line again, and the second half would have no margin. */
#define LINE_WIDTH 146
#define LINES_MAX 16
#define BLANKS_MAX 8
/* Of a pinentry's line of 1,000 bytes, what its command, the numbering and a footer leave. */
#define ROOM 700

/* A character, or an escape that stands for some, as it is shown. */
struct unit {
    char text[24];
    size_t size; /* of its source */
};

/* Latin, Greek, Cyrillic and CJK. Other scripts can reverse a line, widen it or draw over it. */
static bool keeps_its_place(const char *character)
{
    /* The gaps are combining marks, and the many scripts between Han and Hangul. */
    static const struct {
        const char *first, *last;
    } ranges[] = {
        {u8"\u00c0", u8"\u027f"}, {u8"\u0380", u8"\u0482"}, {u8"\u048a", u8"\u04ff"},
        {u8"\u3001", u8"\u3029"}, {u8"\u3041", u8"\u3096"}, {u8"\u309b", u8"\u9fff"},
        {u8"\uac00", u8"\ud7a3"},
    };

    for (size_t i = 0; i < FI_COUNT(ranges); i++) {
        if (strcmp(character, ranges[i].first) >= 0 &&
            strncmp(character, ranges[i].last, strlen(ranges[i].last)) <= 0)
            return true;
    }
    return (uint8_t)character[0] < 0x80;
}

static struct unit first_unit(const char *text)
{
    struct unit unit = {"", strspn(text, " ")};

    if (unit.size > BLANKS_MAX) {
        fi_append(unit.text, sizeof unit.text, "\\[%zu blanks]", unit.size);
        return unit;
    }
    if (strncmp(text, "\\x0a", 4) == 0)
        return (struct unit){"\\n", 4};
    if (strncmp(text, "\\x09", 4) == 0)
        return (struct unit){"\\t", 4};
    unit.size = text[0] == '\\' ? strnlen(text, text[1] == 'x' ? 4 : 2) : 1;
    while (((uint8_t)text[unit.size] & 0xc0) == 0x80)
        unit.size++;
    for (size_t i = 0; i < unit.size; i++)
        fi_append(unit.text, sizeof unit.text, keeps_its_place(text) ? "%c" : "\\x%02x",
                  (uint8_t)text[i]);
    return unit;
}

/* No less than in DejaVu Sans, the widest of the usual faces. */
static size_t width_of(const char *text)
{
    size_t width = 0;

    for (; *text != '\0'; text++) {
        if ((uint8_t)*text >= 0x80)
            width += (uint8_t)*text >= 0xc0 ? 6 : 0;
        else if (strchr("Wm@%", *text) != NULL)
            width += 5;
        else if ((*text >= 'A' && *text <= 'Z') || strchr("w#&+<=>^~", *text) != NULL)
            width += 4;
        else
            width += strchr(" !'(),-./:;[\\]|fijlrt", *text) != NULL ? 2 : 3;
    }
    return width;
}

/* Adds as much of the text as fits one line, and returns the rest. */
static const char *add_line(struct pages *pages, const char *label, const char *text)
{
    char line[4 * LINE_WIDTH] = "";
    const char *blank = NULL;
    size_t before_blank = 0;

    for (const char *const start = text; *text != '\0';) {
        const struct unit unit = first_unit(text);

        if (strcmp(unit.text, " ") == 0 && text > start) {
            blank = text;
            before_blank = strlen(line);
        }
        if (width_of(label) + width_of(line) + width_of(unit.text) > LINE_WIDTH) {
            if (blank != NULL)
                line[before_blank] = '\0';
            else
                fi_append(line, sizeof line, "\\");
            text = blank != NULL ? blank + 1 : text;
            break;
        }
        fi_append(line, sizeof line, "%s", unit.text);
        text += unit.size;
        if (strcmp(unit.text, "\\n") == 0)
            break;
    }
    pages->overflowed |= !fi_append(pages->lines, sizeof pages->lines, "%s%s\n", label, line);
    return text;
}

void pages_add(struct pages *pages, const char *label, const char *margin, const char *text)
{
    for (text = add_line(pages, label, text); *text != '\0';)
        text = add_line(pages, margin, text);
}

void pages_end_quotation(struct pages *pages)
{
    pages->quoted = strlen(pages->lines);
    pages_add(pages, "", "", "");
}

void pages_end(struct pages *pages)
{
    char moved[sizeof pages->lines] = "";

    if (pages->quoted == 0 || pages->overflowed || pages_count(pages) == 1)
        return;
    fi_append(moved, sizeof moved, "%s\n%.*s", pages->lines + pages->quoted + 1, (int)pages->quoted,
              pages->lines);
    memcpy(pages->lines, moved, sizeof moved);
}

struct page pages_summary(const struct pages *pages)
{
    const char *const quotation =
        pages->lines[0] == '>' ? pages->lines : strstr(pages->lines, "\n>");
    struct page summary = {""};

    fi_append(summary.text, sizeof summary.text, "%s", pages->heading);
    if (quotation == NULL)
        return summary;
    const char *const first = strchr(quotation, '>');
    const size_t length = strcspn(first, "\n");
    fi_append(summary.text, sizeof summary.text, "\n%.*s%s", (int)length, first,
              length + 1 < pages->quoted ? "\n> " FI_SHORTENED : "");
    return summary;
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
