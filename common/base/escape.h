/* Making outside text safe to show: it can neither drive a terminal nor forge a log field. */
#ifndef FACEIN_BASE_ESCAPE_H
#define FACEIN_BASE_ESCAPE_H

#include "common/base/text.h"

#define FI_SHORTENED "[...]"

/* Escaped text by value, for use as a printf argument: fi_shown(name).text. */
struct fi_shown {
    char text[160];
};

/* True for valid UTF-8 with no control, invisible or direction-changing character. */
bool fi_printable(struct fi_span text);

/*
 * Copies text, writing \xNN for unprintable bytes and those listed in also, and a backslash before
 * a backslash or double quote. What does not fit is replaced by FI_SHORTENED; size must exceed it.
 */
void fi_escape(char *out, size_t size, struct fi_span text, const char *also);

struct fi_shown fi_shown_span(struct fi_span text);
struct fi_shown fi_shown(const char *text);

/* Appends " name=value" to a log line, the value quoted unless it is a plain word. */
void fi_append_log_field(char *line, size_t size, const char *name, const char *value);
/* The same, with room for a value of 3 KiB. */
void fi_append_last_log_field(char *line, size_t size, const char *name, const char *value);

#endif
