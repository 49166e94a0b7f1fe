/* Reading text as people save it: any line ending, a BOM, stray blanks, either letter case. */
#ifndef FACEIN_BASE_TEXT_H
#define FACEIN_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/attributes.h"

/* A view of text that need not end in a NUL. */
struct fi_span {
    const char *text;
    size_t length;
};

struct fi_lines {
    struct fi_span rest;
    struct fi_span raw; /* the current line as saved, with its ending */
    size_t number;
};

struct fi_span fi_span_of(const char *text);
struct fi_span fi_span_trim(struct fi_span span);
struct fi_span fi_span_trim_end(struct fi_span span);
/* Takes bytes from the front; fewer if the span ends first. */
struct fi_span fi_span_take(struct fi_span *span, size_t length);
bool fi_span_is_exactly(struct fi_span span, const char *word);
/* Compares without regard to ASCII case, whatever the host program's locale. */
bool fi_span_is_caseless(struct fi_span span, const char *word);
/* Removes prefix, in either case, from the front of span if it is there. */
bool fi_span_skip_caseless(struct fi_span *span, const char *prefix);
/* Moves what precedes the first separator, or everything, to head. True if there was one. */
bool fi_span_split(struct fi_span *span, char separator, struct fi_span *head);
/* Takes the next blank-separated word; blanks between double quotes do not separate. */
bool fi_span_word(struct fi_span *span, struct fi_span *word);
/* Fails if the span holds a NUL or does not fit. */
FI_CHECKED bool fi_span_copy(struct fi_span span, char *out, size_t size);
/* Decimal digits only, at most max. */
FI_CHECKED bool fi_span_number(struct fi_span span, uint64_t max, uint64_t *out);

struct fi_lines fi_lines_over(struct fi_span text);
/* Gives the next line, trimmed, passing over blank ones and those that start with '#'. */
bool fi_lines_next(struct fi_lines *lines, struct fi_span *line);

/* Tracks the valid word closest to a mistyped one. Start with {.typed = ...}. */
struct fi_nearest {
    struct fi_span typed;
    const char *word; /* NULL while no word is near */
    size_t distance;
    char choices[96];
};

struct fi_advice {
    char text[128];
};

void fi_nearest_offer(struct fi_nearest *nearest, const char *word);
/*
 * The end of an error message: "; did you mean WORD?", with the word between before and after.
 * If no word is near it is otherwise or, if that is NULL, the list of the words offered.
 */
struct fi_advice fi_nearest_advice(const struct fi_nearest *nearest, const char *before,
                                   const char *after, const char *otherwise);

/* Appends to a C string, cutting what does not fit. False if anything was cut. */
bool fi_append(char *out, size_t size, const char *format, ...) FI_PRINTF(3, 4);

#endif
