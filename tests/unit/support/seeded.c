#include "tests/unit/support/unit.h"

#include <sodium.h>

static uint8_t seed[randombytes_SEEDBYTES];

void seeded_restart(void)
{
    memset(seed, 0, sizeof seed);
}

void seeded_fill(void *out, size_t length)
{
    sodium_increment(seed, sizeof seed);
    randombytes_buf_deterministic(out, length, seed);
}

uint32_t seeded_below(uint32_t bound)
{
    uint32_t number;

    seeded_fill(&number, sizeof number);
    return number % bound;
}
