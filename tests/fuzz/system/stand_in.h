/* The input in place of a file that the kernel or another program writes. */
#ifndef FACEIN_FUZZ_STAND_IN_H
#define FACEIN_FUZZ_STAND_IN_H

#include "tests/fuzz/support/fuzz.h"

/* From now on, opening any path that ends so gives the text. */
void stand_in_for(const char *ending, struct fi_span text);

#endif
