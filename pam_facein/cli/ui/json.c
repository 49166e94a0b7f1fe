#include "pam_facein/cli/ui/json.h"

#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"

/* The size of the printable character that text starts with, or 0. */
static size_t character_size(const char *text)
{
    for (size_t size = 1; size <= strnlen(text, 4); size++) {
        if (fi_printable((struct fi_span){text, size}))
            return size;
    }
    return 0;
}

void json_print_string(const char *text)
{
    if (text == NULL) {
        fputs("null", stdout);
        return;
    }
    putchar('"');
    while (*text != '\0') {
        const size_t size = character_size(text);
        const uint8_t first = (uint8_t)*text;

        if (size == 0)
            printf("\\u%04x", first < 0x80 ? first : 0xfffdU);
        else
            printf("%s%.*s", first == '"' || first == '\\' ? "\\" : "", (int)size, text);
        text += size > 0 ? size : 1;
    }
    putchar('"');
}

void json_member(const char *separator, const char *name, const char *text)
{
    printf("%s\"%s\": ", separator, name);
    json_print_string(text);
}
