#ifndef FACEIN_BASE_RANDOM_H
#define FACEIN_BASE_RANDOM_H

#include <stdbool.h>
#include <stddef.h>

#include "common/base/attributes.h"

/* Up to 256 bytes from the kernel's generator. */
FI_CHECKED bool fi_random(void *out, size_t length);

#endif
