#include "tests/unit/support/unit.h"

#include <errno.h>
#include <stdlib.h>

#define TEST_SECONDS 60

struct fi_fault fault;
static Suite *suite;

void unit_register(const TTest *test, size_t rows)
{
    /* A case of its own lets CK_RUN_CASE=NAME run one test. */
    TCase *const own = tcase_create(test->name);

    if (suite == NULL)
        suite = suite_create(program_invocation_short_name);
    tcase_set_timeout(own, TEST_SECONDS);
    tcase_add_loop_test(own, test, 0, (int)rows);
    suite_add_tcase(suite, own);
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
    SRunner *const runner = srunner_create(suite);

    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
