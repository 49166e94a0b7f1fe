/* A bounded search of a home, nearest directories first. */
#ifndef FACEIN_CLI_TOKENS_HOME_WALK_H
#define FACEIN_CLI_TOKENS_HOME_WALK_H

#include <stdbool.h>
#include <stddef.h>

struct home_walk {
    void *context;
    size_t directories_left;
    bool cut_short;
};

/*
 * Visits each name in the top directory and in those up to depth - 1 levels below. It enters no
 * link, other file system, hidden directory or directory of others' packages.
 */
void home_walk(struct home_walk *walk, const char *top, size_t depth,
               void (*visit)(void *context, const char *path));

#endif
