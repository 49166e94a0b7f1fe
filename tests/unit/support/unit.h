/* Check tests that register themselves, each run in its own process from the same seed. */
#ifndef FACEIN_TESTS_UNIT_H
#define FACEIN_TESTS_UNIT_H

#include <check.h>
#include <string.h>

#include "common/base/reason.h"
#include "common/base/text.h"

#define UNIT_TEST(name, count, needs_root)                                                         \
    static void name(int row);                                                                     \
    __attribute__((constructor)) static void register_##name(void)                                 \
    {                                                                                              \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        unit_register(&test, count, needs_root);                                                   \
    }                                                                                              \
    static void name(int row __attribute__((unused)))

/* Runs the body once for each `row` below count, and never as root. */
#define TEST_ROWS(name, count) UNIT_TEST(name, count, false)
#define TEST(name) TEST_ROWS(name, 1)
/* The same in a throw-away root, for code that changes ids or trusts only root's files. */
#define ROOT_TEST_ROWS(name, count) UNIT_TEST(name, count, true)
#define ROOT_TEST(name) ROOT_TEST_ROWS(name, 1)

/* The working directory, since an ordinary user may be unable to reach it from above. */
#define CHECKOUT "."
#define NOBODY 65534

/* For calls that take &fault. */
#define SUCCEEDS(call) ck_assert_msg(call, "%s: %s", #call, fault.message)
#define FAILS(call, expected)                                                                      \
    do {                                                                                           \
        fault.reason = FI_VERIFIED;                                                                \
        ck_assert_msg(!(call), "%s succeeded", #call);                                             \
        ck_assert_msg(fault.reason == (expected), "%s: %s", #call, fault.message);                 \
    } while (0)
#define CONTAINS(text, part)                                                                       \
    ck_assert_msg(strstr(text, part) != NULL, "'%s' lacks '%s'", text, part)
/* A string literal as a span, NULs included. */
#define SPAN(literal) ((struct fi_span){literal, sizeof(literal) - 1})

extern struct fi_fault fault;

void unit_register(const TTest *test, size_t rows, bool needs_root);
void seeded_restart(void);
void seeded_fill(void *out, size_t length);
uint32_t seeded_below(uint32_t bound);
void flip_bit(void *bytes, size_t bit);
/* The character, count times, in a buffer that the next call reuses. */
const char *repeated(char character, size_t count);

#endif
