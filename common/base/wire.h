/* Bounded big-endian reader and writer. A failure sticks, so callers check once, at the end. */
#ifndef FACEIN_BASE_WIRE_H
#define FACEIN_BASE_WIRE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/attributes.h"

struct fi_bytes {
    const uint8_t *data;
    size_t length;
};

struct fi_reader {
    const uint8_t *next;
    size_t left;
    bool failed;
};

struct fi_writer {
    uint8_t *data;
    size_t capacity;
    size_t length;
    bool failed;
};

/* The size of a field's length prefix. FI_PREFIX_32 gives SSH's "string". */
enum fi_prefix {
    FI_PREFIX_8 = 1,
    FI_PREFIX_16 = 2,
    FI_PREFIX_32 = 4,
};

struct fi_bytes fi_bytes_of(const char *text);
bool fi_bytes_equal(struct fi_bytes a, struct fi_bytes b);

/* After a failure, reads give zeroes and empty views. */
struct fi_reader fi_reader_over(const void *data, size_t length);
uint8_t fi_read_u8(struct fi_reader *reader);
uint16_t fi_read_u16(struct fi_reader *reader);
uint32_t fi_read_u32(struct fi_reader *reader);
struct fi_bytes fi_read_view(struct fi_reader *reader, size_t length);
void fi_read_into(struct fi_reader *reader, void *out, size_t length);
struct fi_bytes fi_read_field(struct fi_reader *reader, enum fi_prefix prefix);
/* A field as a C string; fails if it holds a NUL or does not fit. */
void fi_read_text(struct fi_reader *reader, enum fi_prefix prefix, char *out, size_t size);
/* True if nothing failed and nothing is left over. */
FI_CHECKED bool fi_read_done(const struct fi_reader *reader);

struct fi_writer fi_writer_over(void *data, size_t capacity);
void fi_write_u8(struct fi_writer *writer, uint8_t value);
void fi_write_u16(struct fi_writer *writer, uint16_t value);
void fi_write_u32(struct fi_writer *writer, uint32_t value);
void fi_write_raw(struct fi_writer *writer, const void *data, size_t length);
void fi_write_field(struct fi_writer *writer, enum fi_prefix prefix, const void *data,
                    size_t length);
void fi_write_text(struct fi_writer *writer, enum fi_prefix prefix, const char *text);

#endif
