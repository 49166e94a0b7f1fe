/* Text that grows. Running out of memory is remembered, and reported once at the end. */
#ifndef FACEIN_CLI_STACK_BUFFER_H
#define FACEIN_CLI_STACK_BUFFER_H

#include "common/system/trusted_file.h"

/* Start from {0}. */
struct buffer {
    struct fi_file content;
    bool failed;
};

void buffer_add(struct buffer *buffer, struct fi_span text);
void buffer_print(struct buffer *buffer, const char *format, ...) FI_PRINTF(2, 3);
/* Moves the text, which may be empty but is never NULL, to a file. */
FI_CHECKED bool buffer_finish(struct buffer *buffer, struct fi_file *file, struct fi_fault *fault);

/* Takes a line with its LF. Unlike fi_lines_next, this splits as libpam does and hides nothing. */
bool span_take_line(struct fi_span *rest, struct fi_span *line);
bool span_equal(struct fi_span a, struct fi_span b);
bool span_holds(struct fi_span text, const char *part);

#endif
