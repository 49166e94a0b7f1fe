/* Short ways to build and inspect libcbor items. */
#ifndef SOFTKEY_ITEMS_H
#define SOFTKEY_ITEMS_H

#include <cbor.h>

#include "crypto.h"

struct bytes {
    const uint8_t *data; /* NULL if the item was absent or of another type */
    size_t size;
};

/* A container takes over what is put in it. Callers add keys in CTAP's canonical order. */
cbor_item_t *new_int(int64_t value);
cbor_item_t *new_map(void);
cbor_item_t *new_array(void);
cbor_item_t *new_cose_key(EVP_PKEY *pair, int algorithm);
void put(cbor_item_t *map, int label, cbor_item_t *value);
void put_named(cbor_item_t *map, const char *name, cbor_item_t *value);
void push(cbor_item_t *array, cbor_item_t *value);
/* Appends the encoding of `item`, and releases it. */
void encode(cbor_item_t *item, struct buffer *out);

/* Readers lend, and take NULL or a wrong type for an absent item. */
const cbor_item_t *get(const cbor_item_t *map, int label);
const cbor_item_t *get_named(const cbor_item_t *map, const char *name);
size_t length_of(const cbor_item_t *array);
const cbor_item_t *element(const cbor_item_t *array, size_t index);
int64_t as_int(const cbor_item_t *item, int64_t absent);
bool as_bool(const cbor_item_t *item, bool absent);
struct bytes as_bytes(const cbor_item_t *item);
struct bytes as_text(const cbor_item_t *item);

#endif
