#include "pam_facein/cli/stack/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void buffer_add(struct buffer *buffer, struct fi_span text)
{
    struct fi_file *const content = &buffer->content;
    char *const grown = realloc(content->text, content->length + text.length + 1);

    if (grown == NULL) {
        buffer->failed = true;
        return;
    }
    memcpy(grown + content->length, text.text, text.length);
    content->text = grown;
    content->length += text.length;
    grown[content->length] = '\0';
}

void buffer_print(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    char *text = NULL;

    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0) {
        buffer->failed = true;
        return;
    }
    buffer_add(buffer, (struct fi_span){text, (size_t)length});
    free(text);
}

bool buffer_finish(struct buffer *buffer, struct fi_file *file, struct fi_fault *fault)
{
    buffer_add(buffer, fi_span_of(""));
    if (buffer->failed)
        fi_file_free(&buffer->content);
    *file = buffer->content;
    *buffer = (struct buffer){0};
    return file->text != NULL || fi_fail(fault, FI_NO_MEMORY);
}

bool span_take_line(struct fi_span *rest, struct fi_span *line)
{
    if (fi_span_split(rest, '\n', line))
        line->length++;
    return line->length > 0;
}

bool span_equal(struct fi_span a, struct fi_span b)
{
    return a.length == b.length && memcmp(a.text, b.text, a.length) == 0;
}

bool span_holds(struct fi_span text, const char *part)
{
    return text.length > 0 && memmem(text.text, text.length, part, strlen(part)) != NULL;
}
