/* Finding things by name, among many thousands. */
#ifndef FACEIN_CLI_MACHINE_NAME_MAP_H
#define FACEIN_CLI_MACHINE_NAME_MAP_H

#include <stddef.h>

/* Start from {0}. */
struct name_map {
    void *root;
};

/* NULL if the name has no value. */
void *name_map_find(const struct name_map *map, const char *name);
/* The name's value: if it has none yet, size bytes of zero. NULL for want of memory. */
void *name_map_add(struct name_map *map, const char *name, size_t size);
void name_map_free(struct name_map *map);

#endif
