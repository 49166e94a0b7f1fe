#include "pam_facein/cli/machine/name_map.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

/* The name is stored behind the value, in the same allocation. */
struct node {
    const char *name;
    _Alignas(max_align_t) char value[];
};

static int compare(const void *a, const void *b)
{
    return strcmp(((const struct node *)a)->name, ((const struct node *)b)->name);
}

void *name_map_find(const struct name_map *map, const char *name)
{
    struct node *const *const found = tfind(&(struct node){name}, &map->root, compare);

    return found != NULL ? (*found)->value : NULL;
}

void *name_map_add(struct name_map *map, const char *name, size_t size)
{
    void *const known = name_map_find(map, name);

    if (known != NULL)
        return known;
    const size_t name_size = strlen(name) + 1;
    struct node *const node = calloc(1, sizeof *node + size + name_size);
    if (node == NULL)
        return NULL;
    node->name = memcpy(node->value + size, name, name_size);
    if (tsearch(node, &map->root, compare) != NULL)
        return node->value;
    free(node);
    return NULL;
}

void name_map_free(struct name_map *map)
{
    tdestroy(map->root, free);
    map->root = NULL;
}
