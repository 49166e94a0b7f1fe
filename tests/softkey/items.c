#include "items.h"

#include <err.h>
#include <string.h>

enum {
    CONTAINER_MAX = 16
};

cbor_item_t *new_int(int64_t value)
{
    uint32_t magnitude = (uint32_t)(value < 0 ? -1 - value : value);
    /* libcbor keeps the width it is given, and CTAP wants the shortest. */
    cbor_item_t *item = magnitude <= UINT8_MAX    ? cbor_build_uint8((uint8_t)magnitude)
                        : magnitude <= UINT16_MAX ? cbor_build_uint16((uint16_t)magnitude)
                                                  : cbor_build_uint32(magnitude);
    if (value < 0)
        cbor_mark_negint(item);
    return item;
}

cbor_item_t *new_map(void)
{
    return cbor_new_definite_map(CONTAINER_MAX);
}

cbor_item_t *new_array(void)
{
    return cbor_new_definite_array(CONTAINER_MAX);
}

cbor_item_t *new_cose_key(EVP_PKEY *pair, int algorithm)
{
    enum {
        KEY_TYPE = 1,
        ALGORITHM = 3,
        CURVE = -1,
        X = -2,
        Y = -3
    };
    enum {
        TYPE_OKP = 1,
        TYPE_EC2 = 2,
        CURVE_P256 = 1,
        CURVE_ED25519 = 6
    };
    bool edwards = algorithm == COSE_EDDSA;
    uint8_t point[POINT_SIZE];
    keypair_public(pair, point);
    cbor_item_t *map = new_map();
    put(map, KEY_TYPE, new_int(edwards ? TYPE_OKP : TYPE_EC2));
    put(map, ALGORITHM, new_int(algorithm));
    put(map, CURVE, new_int(edwards ? CURVE_ED25519 : CURVE_P256));
    put(map, X, cbor_build_bytestring(edwards ? point : point + 1, COORDINATE_SIZE));
    if (!edwards)
        put(map, Y, cbor_build_bytestring(point + 1 + COORDINATE_SIZE, COORDINATE_SIZE));
    return map;
}

static void put_pair(cbor_item_t *map, cbor_item_t *label, cbor_item_t *value)
{
    if (!cbor_map_add(map, (struct cbor_pair){cbor_move(label), cbor_move(value)}))
        errx(1, "CBOR map is full");
}

void put(cbor_item_t *map, int label, cbor_item_t *value)
{
    put_pair(map, new_int(label), value);
}

void put_named(cbor_item_t *map, const char *name, cbor_item_t *value)
{
    put_pair(map, cbor_build_string(name), value);
}

void push(cbor_item_t *array, cbor_item_t *value)
{
    if (!cbor_array_push(array, cbor_move(value)))
        errx(1, "CBOR array is full");
}

void encode(cbor_item_t *item, struct buffer *out)
{
    size_t size = cbor_serialize(item, out->bytes + out->size, sizeof out->bytes - out->size);
    if (size == 0)
        errx(1, "CBOR reply too long");
    out->size += size;
    cbor_decref(&item);
}

static size_t pair_count(const cbor_item_t *map)
{
    return map && cbor_isa_map(map) ? cbor_map_size(map) : 0;
}

const cbor_item_t *get(const cbor_item_t *map, int label)
{
    for (size_t i = 0; i < pair_count(map); i++) {
        if (as_int(cbor_map_handle(map)[i].key, INT64_MIN) == label)
            return cbor_map_handle(map)[i].value;
    }
    return NULL;
}

const cbor_item_t *get_named(const cbor_item_t *map, const char *name)
{
    for (size_t i = 0; i < pair_count(map); i++) {
        struct bytes label = as_text(cbor_map_handle(map)[i].key);
        if (label.data && label.size == strlen(name) && memcmp(label.data, name, label.size) == 0)
            return cbor_map_handle(map)[i].value;
    }
    return NULL;
}

size_t length_of(const cbor_item_t *array)
{
    return array && cbor_isa_array(array) ? cbor_array_size(array) : 0;
}

const cbor_item_t *element(const cbor_item_t *array, size_t index)
{
    return cbor_array_handle(array)[index];
}

int64_t as_int(const cbor_item_t *item, int64_t absent)
{
    if (!item || !cbor_is_int(item) || cbor_get_int(item) > INT64_MAX)
        return absent;
    int64_t magnitude = (int64_t)cbor_get_int(item);
    return cbor_isa_negint(item) ? -1 - magnitude : magnitude;
}

bool as_bool(const cbor_item_t *item, bool absent)
{
    if (!item || !cbor_isa_float_ctrl(item) || !cbor_float_ctrl_is_ctrl(item))
        return absent;
    return cbor_ctrl_value(item) == CBOR_CTRL_TRUE;
}

struct bytes as_bytes(const cbor_item_t *item)
{
    if (!item || !cbor_isa_bytestring(item) || !cbor_bytestring_is_definite(item))
        return (struct bytes){0};
    return (struct bytes){cbor_bytestring_handle(item), cbor_bytestring_length(item)};
}

struct bytes as_text(const cbor_item_t *item)
{
    if (!item || !cbor_isa_string(item) || !cbor_string_is_definite(item))
        return (struct bytes){0};
    return (struct bytes){cbor_string_handle(item), cbor_string_length(item)};
}
