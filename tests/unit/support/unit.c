#include "tests/unit/support/unit.h"

#include <errno.h>
#include <sodium.h>
#include <stdlib.h>

#define TEST_SECONDS 60

struct fi_fault fault;
static TCase *tests;

void unit_register(const TTest *test, size_t rows)
{
    if (tests == NULL)
        tests = tcase_create("tests");
    tcase_add_loop_test(tests, test, 0, (int)rows);
}

void seeded_fill(void *out, size_t length)
{
    static uint8_t seed[randombytes_SEEDBYTES];

    sodium_increment(seed, sizeof seed);
    randombytes_buf_deterministic(out, length, seed);
}

uint32_t seeded_below(uint32_t bound)
{
    uint32_t number;

    seeded_fill(&number, sizeof number);
    return number % bound;
}

void flip_bit(void *bytes, size_t bit)
{
    ((uint8_t *)bytes)[bit / 8] ^= 1U << bit % 8;
}

const char *repeated(char character, size_t count)
{
    static char text[4096];

    ck_assert_uint_lt(count, sizeof text);
    memset(text, character, count);
    text[count] = '\0';
    return text;
}

int main(void)
{
    Suite *const suite = suite_create(program_invocation_short_name);

    tcase_set_timeout(tests, TEST_SECONDS);
    suite_add_tcase(suite, tests);
    SRunner *const runner = srunner_create(suite);
    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
