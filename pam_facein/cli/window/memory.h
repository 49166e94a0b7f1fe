/*
 * The PIN that --remember keeps. It belongs to one attachment of one key, and goes to no other.
 * Only the listening process holds it: the page is locked, and blank in every child.
 */
#ifndef FACEIN_CLI_WINDOW_MEMORY_H
#define FACEIN_CLI_WINDOW_MEMORY_H

#include <sys/stat.h>

#include "common/channel/prover_call.h"

#define DEVICE_PATH_SIZE 32

struct memory {
    struct fi_pin *pin; /* NULL if nothing is ever remembered */
    uint16_t minutes;
    int64_t until;
    int64_t slept; /* how long the machine had been asleep, in all, when the key asked */
    char device[DEVICE_PATH_SIZE]; /* the key that last asked; "" once it is forgotten */
    struct stat node;
};

FI_CHECKED bool memory_open(struct memory *memory, uint16_t minutes, struct fi_fault *fault);
/* The PIN of the key at this path, or an empty one. */
void memory_recall(struct memory *memory, const char *device, struct fi_pin *pin);
/* For the key of the last recall, unless there has been cause to forget since. */
void memory_keep(struct memory *memory, const struct fi_pin *pin);
void memory_forget(struct memory *memory);
/* Forgets if time is up, the key has gone or the machine has slept. Gives a timeout for poll. */
int memory_review(struct memory *memory);

#endif
