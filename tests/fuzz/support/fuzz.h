/* A target holds several parsers. An input's first byte is the letter of the one that gets it. */
#ifndef FACEIN_FUZZ_H
#define FACEIN_FUZZ_H

#include <stdlib.h>

#include "common/formats/credential_line.h"
#include "tests/unit/support/unit.h"

struct parser {
    const char *name;
    void (*run)(struct fi_span input);
};

extern struct parser fuzz_parsers[UINT8_MAX + 1];

#define PARSER(letter, name)                                                                       \
    static void fuzz_##name(struct fi_span input);                                                 \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        REQUIRE(fuzz_parsers[letter].run == NULL);                                                 \
        fuzz_parsers[letter] = (struct parser){#name, fuzz_##name};                                \
    }                                                                                              \
    static void fuzz_##name(struct fi_span input)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* fuzz.c: ways to hand the input over. What they allocate lasts until the input is done with. */
void *fuzz_allocate(size_t size);
struct fi_bytes as_bytes(struct fi_span input);
struct fi_reader as_reader(struct fi_span input);
/* Up to its first NUL. */
char *as_string(struct fi_span input);
/* Split at each NUL, and ended by NULL. */
char **as_arguments(struct fi_span input);
/* A stream socket that gives the input, then its end. The caller closes it. */
int as_socket(struct fi_span input);
/* What has been sent to the latest such socket. */
struct fi_bytes socket_replies(void);
/* Collects stdout and stderr until output_collected. */
void output_collect(void);
char *output_collected(void);

/* properties.c. Harmless text has no control character, by a test that the product does not use. */
bool is_harmless(const char *text);
bool is_harmless_lines(const char *text);
bool spans_equal(struct fi_span a, struct fi_span b);
bool credentials_equal(const struct fi_credential *a, const struct fi_credential *b);
/* Gives the result back. After a failure, the fault must be one, and be fit to show. */
bool explained(bool succeeded);
/* Its key is valid, its text is harmless, and its registry line reads back as the same. */
void require_storable(const struct fi_credential *credential);
/* Requires each report to be fit to show. */
struct fi_damage damage_checker(void);

#endif
