#include "common/base/wire.h"

#include <string.h>

#include "common/base/text.h"

struct fi_bytes fi_bytes_of(const char *text)
{
    return (struct fi_bytes){(const uint8_t *)text, strlen(text)};
}

bool fi_bytes_equal(struct fi_bytes a, struct fi_bytes b)
{
    return a.length == b.length && (a.length == 0 || memcmp(a.data, b.data, a.length) == 0);
}

struct fi_reader fi_reader_over(const void *data, size_t length)
{
    return (struct fi_reader){.next = data, .left = length};
}

struct fi_bytes fi_read_view(struct fi_reader *reader, size_t length)
{
    if (length > reader->left)
        reader->failed = true;
    if (reader->failed || length == 0)
        return fi_bytes_of("");
    const struct fi_bytes view = {reader->next, length};
    reader->next += length;
    reader->left -= length;
    return view;
}

static uint32_t read_number(struct fi_reader *reader, size_t size)
{
    const struct fi_bytes view = fi_read_view(reader, size);
    uint32_t value = 0;
    for (size_t i = 0; i < view.length; i++)
        value = value << 8 | view.data[i];
    return value;
}

uint8_t fi_read_u8(struct fi_reader *reader)
{
    return (uint8_t)read_number(reader, 1);
}

uint16_t fi_read_u16(struct fi_reader *reader)
{
    return (uint16_t)read_number(reader, 2);
}

uint32_t fi_read_u32(struct fi_reader *reader)
{
    return read_number(reader, 4);
}

void fi_read_into(struct fi_reader *reader, void *out, size_t length)
{
    const struct fi_bytes view = fi_read_view(reader, length);
    memset(out, 0, length);
    memcpy(out, view.data, view.length);
}

struct fi_bytes fi_read_field(struct fi_reader *reader, enum fi_prefix prefix)
{
    return fi_read_view(reader, read_number(reader, prefix));
}

void fi_read_text(struct fi_reader *reader, enum fi_prefix prefix, char *out, size_t size)
{
    const struct fi_bytes field = fi_read_field(reader, prefix);

    if (!fi_span_copy((struct fi_span){(const char *)field.data, field.length}, out, size))
        reader->failed = true;
}

bool fi_read_done(const struct fi_reader *reader)
{
    return !reader->failed && reader->left == 0;
}

struct fi_writer fi_writer_over(void *data, size_t capacity)
{
    return (struct fi_writer){.data = data, .capacity = capacity};
}

void fi_write_raw(struct fi_writer *writer, const void *data, size_t length)
{
    if (length > writer->capacity - writer->length)
        writer->failed = true;
    if (writer->failed || length == 0)
        return;
    memcpy(writer->data + writer->length, data, length);
    writer->length += length;
}

static void write_number(struct fi_writer *writer, uint64_t value, size_t size)
{
    if (value >> (8 * size) != 0)
        writer->failed = true;
    while (size-- > 0) {
        const uint8_t byte = (uint8_t)(value >> (8 * size));
        fi_write_raw(writer, &byte, 1);
    }
}

void fi_write_u8(struct fi_writer *writer, uint8_t value)
{
    write_number(writer, value, 1);
}

void fi_write_u16(struct fi_writer *writer, uint16_t value)
{
    write_number(writer, value, 2);
}

void fi_write_u32(struct fi_writer *writer, uint32_t value)
{
    write_number(writer, value, 4);
}

void fi_write_field(struct fi_writer *writer, enum fi_prefix prefix, const void *data,
                    size_t length)
{
    write_number(writer, length, prefix);
    fi_write_raw(writer, data, length);
}

void fi_write_text(struct fi_writer *writer, enum fi_prefix prefix, const char *text)
{
    fi_write_field(writer, prefix, text, strlen(text));
}
