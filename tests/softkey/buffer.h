/* A byte string as large as the largest CTAPHID message. */
#ifndef SOFTKEY_BUFFER_H
#define SOFTKEY_BUFFER_H

#include <stddef.h>
#include <stdint.h>

enum {
    MESSAGE_MAX = 7609
};

struct buffer {
    size_t size;
    uint8_t bytes[MESSAGE_MAX];
};

void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
/* Appends the low `width` bytes of `value`, big-endian. */
void buffer_add_number(struct buffer *buffer, uint32_t value, size_t width);

#endif
