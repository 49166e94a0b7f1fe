/* The registry and the registry command together. */
#include <grp.h>
#include <signal.h>
#include <stdlib.h>

#include "common/registry/registry_command.h"
#include "common/registry/registry_edit.h"
#include "common/registry/revoked.h"
#include "common/registry/sources.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/signer.h"

#define PROGRAMS SCRATCH "/programs"
#define COMMAND PROGRAMS "/list-keys"
#define LINES SCRATCH "/lines"
#define ACCOUNT_ID "777"

static struct fi_settings settings;
static struct fi_credentials list;
static struct fi_damage damage;
static struct fi_credential key;

static void set_command(const char *script)
{
    char text[512] = "";

    fi_append(text, sizeof text, "#!/bin/sh\n%s\n", script);
    put(COMMAND, text);
    ck_assert_int_eq(chmod(COMMAND, 0755), 0);
}

static void start(const char *script)
{
    char line[FI_CREDENTIAL_LINE_SIZE];

    files_reset();
    put("/etc/passwd", "root:x:0:0::/root:/bin/sh\n" FI_REGISTRY_ACCOUNT ":x:" ACCOUNT_ID
                       ":" ACCOUNT_ID "::/:/bin/false\n");
    key = signer_new(&fi_es256).credential;
    ck_assert(fi_credential_format(&key, line) && mkdir(PROGRAMS, 0755) == 0);
    put(LINES, line);
    set_command(script);
    fi_settings_default(&settings);
    SUCCEEDS(fi_settings_apply(&settings, SPAN("registry_command=" COMMAND), &fault));
    settings.registry_timeout = 30;
}

static bool load(const char *user)
{
    fi_credentials_free(&list);
    damage = damage_recorder();
    return fi_sources_load(&list, &settings, user, &damage, &fault);
}

static void check_outage(const char *user, const char *cause)
{
    SUCCEEDS(load(user));
    ck_assert(list.count == 0 && damage.count == 1);
    FAILS(fi_registry_explain(&list, &damage, &fault), FI_REGISTRY_DOWN);
    CONTAINS(fault.message, cause);
}

ROOT_TEST(a_failed_command_is_an_outage)
{
    start("cat " LINES "; printf 'no \\033go' >&2; exit 3");
    check_outage("alice", "exit status 3: no \\x1bgo");
    set_command("cat " LINES "; kill -9 $$");
    check_outage("alice", "signal 9");
}

ROOT_TEST(a_command_that_hangs_is_given_up_at_its_timeout)
{
    start("cat " LINES "; sleep 99");
    settings.registry_timeout = 1;
    check_outage("alice", "registry_timeout of 1 s");
}

ROOT_TEST(the_revoked_list_covers_the_commands_keys)
{
    start("cat " LINES);
    SUCCEEDS(load("alice") && list.count == 1 && !list.items[0].revoked);
    SUCCEEDS(fi_revoked_add(&key.id, "", &fault));
    SUCCEEDS(load("alice") && list.count == 1 && list.items[0].revoked);
}

ROOT_TEST(an_unsafe_registry_is_not_made_up_for_by_the_command)
{
    start("cat " LINES);
    spoil(FI_REGISTRY_DIRECTORY, 0);
    FAILS(load("alice"), FI_FILE_UNSAFE);
    ck_assert_uint_eq(list.count, 0);
}

ROOT_TEST_ROWS(a_program_that_is_not_roots_alone_is_not_run, (size_t)2 * SPOILINGS)
{
    const char *const path = row < SPOILINGS ? COMMAND : PROGRAMS;

    start("cat " LINES);
    spoil(path, row % SPOILINGS);
    check_outage("alice", path);
}

ROOT_TEST(a_name_that_looks_like_an_option_is_not_passed)
{
    start("cat " LINES);
    check_outage("--all", "looks like an option");
}

ROOT_TEST(an_interrupt_ends_the_login_with_no_credential)
{
    sigset_t interrupt;

    start("true");
    SUCCEEDS(fi_registry_add(FI_REGISTRY_DIRECTORY, "alice", &key, &fault));
    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    ck_assert(sigprocmask(SIG_BLOCK, &interrupt, NULL) == 0 && raise(SIGINT) == 0);
    FAILS(load("alice"), FI_CANCELLED);
    ck_assert_uint_eq(list.count, 0);
}

/* Each row has another of its user ids 0; the last has none, and a set-group-ID group. */
ROOT_TEST_ROWS(the_command_gets_nothing_of_its_callers, 4)
{
    const bool from_root = row < 3;
    const gid_t group = 44;
    struct fi_file output;

    start("");
    put(COMMAND, "#!/bin/sh -p\necho $(id -u) $(id -ru) $(id -G) $SECRET\n");
    ck_assert(setenv("SECRET", "leaked", 1) == 0 && setgroups(from_root, &group) == 0);
    ck_assert_int_eq(setresgid(55, 66, 66), 0);
    ck_assert_int_eq(setresuid(row == 0 ? 0 : 99, row == 1 ? 0 : 99, row == 2 ? 0 : 99), 0);
    SUCCEEDS(fi_registry_command_run(&output, COMMAND, "alice", 30, &fault));
    ck_assert_str_eq(output.text,
                     from_root ? ACCOUNT_ID " " ACCOUNT_ID " " ACCOUNT_ID "\n" : "99 99 55\n");
    fi_file_free(&output);
    /* LeakSanitizer cannot stop a process that has changed its ids. */
    _exit(EXIT_SUCCESS);
}
