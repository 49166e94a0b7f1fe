#include "tests/unit/support/unit.h"

#include <err.h>
#include <errno.h>
#include <grp.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEST_SECONDS 60

struct fi_fault fault;
static Suite *suite;

/* Becomes the checkout's owner, who can read it, or nobody if that is root. */
static void give_up_root(void)
{
    struct stat checkout;

    if (geteuid() != 0)
        return;
    ck_assert_int_eq(stat(CHECKOUT, &checkout), 0);
    const uid_t user = checkout.st_uid != 0 ? checkout.st_uid : NOBODY;
    ck_assert(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(user) == 0);
    /* LeakSanitizer has to trace the process. */
    ck_assert_int_eq(prctl(PR_SET_DUMPABLE, 1), 0);
}

void unit_register(const TTest *test, size_t rows, bool needs_root)
{
    /* A case of its own lets CK_RUN_CASE=NAME run one test. */
    TCase *const own = tcase_create(test->name);

    if (suite == NULL)
        suite = suite_create(program_invocation_short_name);
    if (needs_root)
        tcase_set_tags(own, "root");
    else
        tcase_add_checked_fixture(own, give_up_root, NULL);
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
    if (chdir(CHECKOUT_PATH) != 0)
        err(EXIT_FAILURE, CHECKOUT_PATH);
    SRunner *const runner = srunner_create(suite);

    srunner_set_fork_status(runner, CK_FORK);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
