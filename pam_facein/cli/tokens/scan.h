/* Small steps through text, which the readers of token files share. */
#ifndef FACEIN_CLI_TOKENS_SCAN_H
#define FACEIN_CLI_TOKENS_SCAN_H

#include "pam_facein/cli/stack/buffer.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define LETTERS LOWER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define SPAN_ARGUMENTS(span) (int)(span).length, (span).text /* for "%.*s" */

bool span_begins_caseless(struct fi_span span, const char *start);
bool span_ends_caseless(struct fi_span span, const char *end);
bool span_begins_with_any(struct fi_span span, const char *characters);
bool span_is_made_of(struct fi_span span, const char *characters);
/* These take characters from the front: while they are of the set, or until one is. */
struct fi_span span_take_while(struct fi_span *span, const char *characters);
struct fi_span span_take_until(struct fi_span *span, const char *characters);
/* Removes everything up to the end of the first such part, if there is one. */
bool span_skip_past(struct fi_span *span, const char *part);
struct fi_span span_after_last(struct fi_span span, char separator);
/* The text between a pair of like quotes at its ends, or else all of it. */
struct fi_span span_unquoted(struct fi_span span);
/* Whether a value cannot break out of its line in a helper's answer. */
bool span_is_one_line(struct fi_span span);

/* As fi_lines_next, but it gives comments and blank lines too. */
bool lines_next_any(struct fi_lines *lines, struct fi_span *line);
/* The current line, with its blanks but with neither its ending nor a byte order mark. */
struct fi_span lines_untrimmed(const struct fi_lines *lines);

void lower_ascii(char *text);

#endif
