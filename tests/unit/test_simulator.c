/* The simulator, held against real libpam. pam_debug stands in for the modules that take a secret.
 */
#include <security/pam_appl.h>
#include <stdio.h>
#include <stdlib.h>
#include <syslog.h>

#include "pam_facein/cli/stack/rule.h"
#include "pam_facein/cli/stack/simulator.h"
#include "support/files.h"

#define TEXT_SIZE 8192
#define RANDOM_STACKS 50

/* In the order of the MAY_ bits. */
static const char *const results[] = {"success", "auth_err", "authinfo_unavail", "ignore"};
static const char *const stand_ins[] = {"pam_facein.so", "pam_unix.so", "pam_u2f.so"};
static const char *const levels[] = {"demo", "inner", "innermost"};

static char directory[] = "/tmp/facein-stacks-XXXXXX";
static struct stack stack;

static void clean_up(void)
{
    stack_free(&stack);
    for (size_t i = 0; i < FI_COUNT(levels); i++)
        unlink(fi_path_in(directory, levels[i]).text);
    for (size_t i = 0; i < FI_COUNT(stand_ins); i++)
        unlink(fi_path_in(directory, stand_ins[i]).text);
    rmdir(directory);
}

static void prepare(void)
{
    ck_assert(mkdtemp(directory) != NULL && atexit(clean_up) == 0);
    for (size_t i = 0; i < FI_COUNT(stand_ins); i++)
        ck_assert(
            symlink(PAM_DIRECTORY "/pam_debug.so", fi_path_in(directory, stand_ins[i]).text) == 0);
    /* libpam's complaints about these stacks do not belong in this machine's log. */
    setlogmask(LOG_MASK(LOG_EMERG));
}

/*
 * Rules are "CONTROL MODULE", parted by ';'. The modules are + (permit), - (deny), ! (missing),
 * K (key), P (password), U (pam_u2f), ?ARGUMENTS (pam_succeed_if) and > (the next level's file).
 */
static void write_level(size_t level, const char *rules, struct scenario scenario)
{
    static const char letters[] = "KPU";
    const unsigned int outcomes[] = {scenario.facein, scenario.password, scenario.u2f};
    char text[TEXT_SIZE] = "auth ";

    for (const char *at = rules; *at != '\0'; at++) {
        const bool is_module = at[1] == ';' || at[1] == '\0';
        const char *const letter = strchr(letters, *at);

        if (*at == ';')
            fi_append(text, sizeof text, "\nauth ");
        else if (*at == '?')
            fi_append(text, sizeof text, "pam_succeed_if.so ");
        else if (is_module && letter != NULL)
            fi_append(text, sizeof text, "%s/%s auth=%s", directory, stand_ins[letter - letters],
                      results[__builtin_ctz(outcomes[letter - letters])]);
        else if (*at == '>' && level + 1 < FI_COUNT(levels))
            fi_append(text, sizeof text, "%s/%s", directory, levels[level + 1]);
        else if (is_module && strchr("+-!", *at) != NULL)
            fi_append(text, sizeof text, "pam_%s.so",
                      *at == '+'   ? "permit"
                      : *at == '-' ? "deny"
                                   : "missing");
        else
            fi_append(text, sizeof text, "%c", *at);
    }
    ck_assert(fi_append(text, sizeof text, "\n"));
    put(fi_path_in(directory, levels[level]).text, text);
}

static bool load(struct stack *into)
{
    stack_free(into);
    if (!stack_load(into, fi_path_in(directory, levels[0]).text, &fault))
        return false;
    ck_assert(fi_span_copy(fi_span_of(levels[0]), into->service, sizeof into->service));
    for (size_t i = 0; i < into->count; i++)
        into->rules[i].absent = rule_runs(&into->rules[i], "pam_missing.so");
    return true;
}

static int say_nothing(int count, const struct pam_message **messages,
                       struct pam_response **replies, void *context)
{
    (void)count, (void)messages, (void)replies, (void)context;
    return PAM_CONV_ERR;
}

static bool libpam_admits(void)
{
    const struct pam_conv conversation = {say_nothing, NULL};
    pam_handle_t *pamh = NULL;

    ck_assert_int_eq(pam_start_confdir(levels[0], "nobody", &conversation, directory, &pamh),
                     PAM_SUCCESS);
    const int code = pam_authenticate(pamh, 0);
    pam_end(pamh, code);
    return code == PAM_SUCCESS;
}

static const struct scenario key_only = {MAY_SUCCEED, MAY_REFUSE, MAY_IGNORE};

static const struct {
    bool admits;
    const char *rules, *inner;
} cases[] = {
    {true, "required K", ""},
    {false, "required P;required K", ""},
    {false, "requisite P;sufficient K", ""},
    {true, "sufficient K;required -", ""},
    {false, "required P;sufficient K", ""},
    {true, "optional P;optional K", ""},
    {false, "optional P", ""},
    {false, "required U", ""},
    {true, "Required U;REQUIRED K", ""},
    {false, "required !;required K", ""},
    {true, "[module_unknown=ignore] !;required K", ""},
    {false, "[success=bad] K;required +", ""},
    {false, "[success=die] K;required +", ""},
    {false, "[success=ignore] K", ""},
    {false, "[default=ok] P;required +", ""},
    {false, "[default=done] U;required +", ""},
    {false, "[success=ok] P;required +", ""},
    {true, "[default=die success=ok] K", ""},
    {true, "[default=ok default=die] K", ""},
    {false, "[success=ok success=die] K", ""},
    {true, "[ success = ok ] K", ""},
    {true, "[success=1] K;requisite -;required +", ""},
    {false, "[success=1] K;requisite -", ""},
    {true, "required +;[success=1] K;requisite -", ""},
    {false, "required +;[success=2] K;requisite -", ""},
    {true, "[success=1] K;substack >;required +", "required -;required -"},
    {false, "[success=1] K;include >;required +", "required -;required -"},
    {false, "substack >;required -", "sufficient K"},
    {true, "include >;required -", "sufficient K"},
    {true, "substack >;required +", "sufficient K;required -"},
    {false, "substack >;sufficient K", "requisite P"},
    {false, "substack >;required -;required +", "[success=1] K"},
    {true, "[success=1 default=ignore] ?service in a:demo;requisite -;required +", ""},
    {false, "[success=1 default=ignore] ?quiet service notin demo;requisite -;required +", ""},
};

TEST_ROWS(each_action_jump_and_substack_is_followed, FI_COUNT(cases))
{
    prepare();
    write_level(0, cases[row].rules, key_only);
    write_level(1, cases[row].inner, key_only);
    SUCCEEDS(load(&stack));
    ck_assert_int_eq(libpam_admits(), cases[row].admits);
    ck_assert_int_eq(simulator_can_admit(&stack, key_only), cases[row].admits);
}

static const char *const odd_controls[] = {
    "[Success=ok] K",
    "[success=OK] K",
    "[success=ok Default=ignore] K",
    "[sucess=die default=ok] K",
    "[success=okay] K",
    "[success=0 default=ok] K",
    "[success] K",
    "[] K",
    "needed K",
    "[success=ok,default=die] K",
    "[success=ok =die] K",
    "required -;[success=reset] K;required +",
};

TEST_ROWS(an_odd_control_is_refused_or_read_as_libpam_reads_it, FI_COUNT(odd_controls))
{
    prepare();
    write_level(0, odd_controls[row], key_only);
    ck_assert_msg(!load(&stack) || simulator_can_admit(&stack, key_only) == libpam_admits(), "%s",
                  odd_controls[row]);
}

TEST(a_fork_that_admits_some_does_not_hide_a_change_for_the_rest)
{
    struct stack changed = {0};

    prepare();
    write_level(0, "sufficient ?user ingroup wheel;required P", key_only);
    SUCCEEDS(load(&stack));
    write_level(0, "sufficient ?user ingroup wheel;required K", key_only);
    SUCCEEDS(load(&changed));
    ck_assert(simulator_can_admit(&changed, WITH_PASSWORD));
    ck_assert(simulator_admits_beyond(&stack, WITH_PASSWORD, &changed, WITH_PASSWORD));
    ck_assert(!simulator_admits_beyond(&stack, WITH_PASSWORD, &changed, WITH_KEY));
    ck_assert(!simulator_admits_beyond(&changed, WITH_NOTHING, &stack, WITH_NOTHING));
    stack_free(&changed);
}

TEST_ROWS(too_many_forks_are_taken_to_admit, 2)
{
    char rules[TEXT_SIZE] = "";

    prepare();
    for (int i = 0; i < SIMULATOR_FORKS_MAX + row; i++)
        fi_append(rules, sizeof rules, "sufficient ?uid = %d;sufficient ?uid = 0;", i);
    fi_append(rules, sizeof rules, "required -");
    write_level(0, rules, key_only);
    SUCCEEDS(load(&stack));
    ck_assert_int_eq(simulator_has_too_many_forks(&stack), row);
    ck_assert_int_eq(simulator_admits_beyond(&stack, WITH_KEY, &stack, WITH_KEY), row);
}

TEST(a_rule_that_is_always_jumped_over_is_not_reached)
{
    prepare();
    write_level(0, "[default=1] U;required P;required K", key_only);
    SUCCEEDS(load(&stack));
    ck_assert_ptr_null(stack_find(&stack, RULE_PASSWORD));
    ck_assert_ptr_nonnull(stack_find(&stack, RULE_FACEIN));
}

#define ANY(choices) (choices)[seeded_below(FI_COUNT(choices))]

static void add_random_rule(char rules[static TEXT_SIZE], bool may_nest)
{
    static const char *const words[] = {"required", "requisite", "sufficient", "optional"};
    static const char *const actions[] = {"ok",  "ok", "done", "ignore", "ignore", "bad",
                                          "die", "1",  "1",    "2",      "3"};
    static const char *const names[] = {"auth_err", "authinfo_unavail", "ignore", "module_unknown",
                                        "default"};
    static const char *const modules[] = {"K", "K", "P", "U", "+", "+", "+", "-", "!"};

    if (may_nest && seeded_below(4) == 0) {
        fi_append(rules, TEXT_SIZE, "%s >", seeded_below(3) == 0 ? "include" : "substack");
        return;
    }
    if (seeded_below(2) == 0) {
        fi_append(rules, TEXT_SIZE, "%s", ANY(words));
    } else {
        fi_append(rules, TEXT_SIZE, "[success=%s", ANY(actions));
        for (uint32_t pairs = seeded_below(4); pairs > 0; pairs--) {
            fi_append(rules, TEXT_SIZE, " %s", ANY(names));
            fi_append(rules, TEXT_SIZE, "=%s", ANY(actions));
        }
        fi_append(rules, TEXT_SIZE, "]");
    }
    fi_append(rules, TEXT_SIZE, " %s", ANY(modules));
}

/* Each row is one choice of results for the key and the password. */
TEST_ROWS(random_stacks_get_libpams_verdict, FI_COUNT(results) * FI_COUNT(results))
{
    struct scenario scenario = {1U << row / FI_COUNT(results), 1U << row % FI_COUNT(results), 0};
    int admitted = 0;

    prepare();
    for (int skipped = 0; skipped < row; skipped++)
        seeded_below(2);
    for (int round = 0; round < RANDOM_STACKS; round++) {
        char rules[FI_COUNT(levels)][TEXT_SIZE] = {""};

        scenario.u2f = 1U << seeded_below(FI_COUNT(results));
        for (size_t level = 0; level < FI_COUNT(levels); level++) {
            for (uint32_t left = 1 + seeded_below(4); left > 0; left--) {
                add_random_rule(rules[level], level + 1 < FI_COUNT(levels));
                fi_append(rules[level], TEXT_SIZE, "%s", left > 1 ? ";" : "");
            }
            write_level(level, rules[level], scenario);
        }
        SUCCEEDS(load(&stack));
        const bool admits = libpam_admits();
        ck_assert_msg(simulator_can_admit(&stack, scenario) == admits,
                      "libpam says %d to %s > %s > %s", admits, rules[0], rules[1], rules[2]);
        admitted += admits;
    }
    ck_assert_msg(admitted > 0 && admitted < RANDOM_STACKS, "%d admitted", admitted);
}
