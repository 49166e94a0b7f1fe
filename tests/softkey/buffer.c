#include "buffer.h"

#include <err.h>
#include <string.h>

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
    if (size > sizeof buffer->bytes - buffer->size)
        errx(1, "message too long");
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
}

void buffer_add_number(struct buffer *buffer, uint32_t value, size_t width)
{
    while (width--) {
        uint8_t byte = (uint8_t)(value >> (8 * width));
        buffer_add(buffer, &byte, 1);
    }
}
