/* Clone detection, and the usage files behind it. */
#include <sys/wait.h>
#include <time.h>

#include "common/registry/counters.h"
#include "tests/unit/support/login.h"

static struct forge forge;
static struct fi_path usage_file;

static void start(int suite)
{
    files_reset();
    forge = forge_new(suites[suite]);
    usage_file = fi_path_in(FI_STATE_DIRECTORY, fi_key_id_text(&forge.proof.key_id).text);
}

static void prepare(struct login *login, uint32_t counter)
{
    login_prepare(login, &forge, FI_ROUTE_LOCAL);
    login->verifier.state_directory = FI_STATE_DIRECTORY;
    login->verifier.read_only = false;
    login->forge.proof.counter = counter;
}

static struct login last;

static bool log_in(uint32_t counter)
{
    prepare(&last, counter);
    return login_run(&last);
}

static struct fi_counter_file stored(void)
{
    struct fi_counter_file usage;

    ck_assert(fi_counter_parse(&usage, fi_span_of(content_of(usage_file.text))));
    return usage;
}

ROOT_TEST_ROWS(a_counter_must_rise, SUITES)
{
    const time_t before = time(NULL);

    start(row);
    SUCCEEDS(log_in(5));
    ck_assert(!last.verifier.state_failed);
    ck_assert_int_ge(stored().last_use, before);
    ck_assert_int_eq(status_of(usage_file.text).st_mode & 07777, 0644);
    FAILS(log_in(5), FI_COUNTER_ROLLBACK);
    FAILS(log_in(4), FI_COUNTER_ROLLBACK);
    FAILS(log_in(0), FI_COUNTER_ROLLBACK);
    ck_assert_uint_eq(stored().counter, 5);
    SUCCEEDS(log_in(6));
    SUCCEEDS(log_in(UINT32_MAX));
    FAILS(log_in(1), FI_COUNTER_ROLLBACK);
}

ROOT_TEST_ROWS(a_counter_that_is_always_zero_works, SUITES)
{
    start(row);
    SUCCEEDS(log_in(0));
    SUCCEEDS(log_in(0));
    ck_assert_int_gt(stored().last_use, 0);
}

ROOT_TEST(a_counter_belongs_to_the_public_key)
{
    start(0);
    SUCCEEDS(log_in(9));
    forge.challenge.user[0] = 'b';
    FAILS(log_in(9), FI_COUNTER_ROLLBACK);
    forge = forge_new(&fi_es256);
    SUCCEEDS(log_in(1));
}

ROOT_TEST_ROWS(a_refused_proof_with_a_huge_counter_stores_nothing, SUITES)
{
    start(row);
    prepare(&last, 1);
    login_begin(&last);
    forge_prove(&last.forge);
    last.forge.proof.counter = UINT32_MAX;
    FAILS(login_finish(&last), FI_BAD_PROOF);
    last.forge.proof.flags = 0;
    FAILS(login_run(&last), FI_NO_PRESENCE);
    ck_assert(!exists(FI_STATE_DIRECTORY));
    SUCCEEDS(log_in(1));
}

ROOT_TEST(a_read_only_round_checks_but_stores_nothing)
{
    start(0);
    SUCCEEDS(log_in(5));
    last.verifier.read_only = true;
    FAILS(login_run(&last), FI_COUNTER_ROLLBACK);
    last.forge.proof.counter = 6;
    SUCCEEDS(login_run(&last));
    ck_assert_uint_eq(stored().counter, 5);
}

ROOT_TEST_ROWS(logins_that_end_out_of_order_raise_no_alarm, SUITES)
{
    static struct login slow;

    start(row);
    SUCCEEDS(log_in(5));
    prepare(&slow, 6);
    login_begin(&slow);
    forge_prove(&slow.forge);
    SUCCEEDS(log_in(7));
    SUCCEEDS(login_finish(&slow));
    ck_assert_uint_eq(stored().counter, 7);
}

ROOT_TEST(parallel_writers_leave_the_maximum)
{
    int status;

    start(0);
    for (uint32_t counter = 12; counter > 0; counter--) {
        if (fork() == 0)
            _exit(!fi_counter_record(FI_STATE_DIRECTORY, &forge.proof.key_id, counter, &fault));
    }
    while (wait(&status) > 0)
        ck_assert_int_eq(status, 0);
    ck_assert_uint_eq(stored().counter, 12);
}

ROOT_TEST_ROWS(unsafe_state_is_reported_and_locks_nobody_out, (size_t)2 * SPOILINGS)
{
    start(row % SUITES);
    SUCCEEDS(log_in(5));
    spoil(row < SPOILINGS ? usage_file.text : FI_STATE_DIRECTORY, row % SPOILINGS);
    prepare(&last, 1);
    login_begin(&last);
    ck_assert(last.verifier.state_failed);
    forge_prove(&last.forge);
    SUCCEEDS(login_finish(&last));
    ck_assert_int_eq(last.verifier.state_fault.reason, FI_FILE_UNSAFE);
}

ROOT_TEST_ROWS(an_unprivileged_caller_checks_but_cannot_store, SUITES)
{
    start(row);
    SUCCEEDS(log_in(5));
    ck_assert_int_eq(seteuid(NOBODY), 0);
    FAILS(log_in(5), FI_COUNTER_ROLLBACK);
    SUCCEEDS(log_in(6));
    ck_assert(last.verifier.state_failed);
    ck_assert_int_eq(seteuid(0), 0);
    ck_assert_int_eq(last.verifier.state_fault.reason, FI_FILE_UNWRITABLE);
    ck_assert_uint_eq(stored().counter, 5);
}

ROOT_TEST(a_damaged_file_is_reported_and_replaced)
{
    start(0);
    SUCCEEDS(log_in(5));
    put(usage_file.text, "facein-usage1 counter=");
    SUCCEEDS(log_in(2));
    ck_assert(last.verifier.state_failed);
    CONTAINS(last.verifier.state_fault.message, usage_file.text);
    ck_assert_uint_eq(stored().counter, 2);
}

ROOT_TEST(a_file_that_cannot_be_read_is_not_written_over)
{
    start(0);
    SUCCEEDS(log_in(5));
    put(usage_file.text, repeated('#', 1025));
    SUCCEEDS(log_in(2));
    ck_assert_int_eq(last.verifier.state_fault.reason, FI_FILE_UNREADABLE);
    ck_assert_int_eq(status_of(usage_file.text).st_size, 1025);
}

TEST_ROWS(usage_reads_the_same_however_it_is_saved, SAVINGS)
{
    const char *const text = saved_as("FaceIn-Usage1 COUNTER=7 last-use=9\n", row);
    struct fi_counter_file usage;

    ck_assert(fi_counter_parse(&usage, fi_span_of(text)));
    ck_assert(usage.counter == 7 && usage.last_use == 9);
}

TEST(malformed_usage_is_refused)
{
    static const char *const texts[] = {"",
                                        "facein-usage2 counter=1 last-use=1",
                                        "facein-usage1 counter=12",
                                        "facein-usage1 counter=4294967296 last-use=1",
                                        "facein-usage1 counter=-1 last-use=1",
                                        "facein-usage1 last-use=1 counter=1"};
    struct fi_counter_file usage;

    for (size_t i = 0; i < FI_COUNT(texts); i++)
        ck_assert_msg(!fi_counter_parse(&usage, fi_span_of(texts[i])), "%s", texts[i]);
}
