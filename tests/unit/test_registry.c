/* Loading and editing users' files and the revoked list. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "common/registry/revoked.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/signer.h"

#define USERS FI_REGISTRY_DIRECTORY
#define ALICE USERS "/alice"

static struct fi_credentials list;
static struct fi_damage damage;
static struct fi_credential key;

static bool load(const char *user)
{
    fi_credentials_free(&list);
    damage = damage_recorder();
    return fi_registry_load(&list, USERS, user, &damage, &fault);
}

static bool add_new(void)
{
    key = signer_new(&fi_es256).credential;
    return fi_registry_add(USERS, "alice", &key, &fault);
}

static void start(void)
{
    files_reset();
    SUCCEEDS(add_new());
}

ROOT_TEST(a_key_is_added_once_for_one_user_and_removed)
{
    start();
    FAILS(fi_registry_add(USERS, "alice", &key, &fault), FI_ALREADY_ENROLLED);
    SUCCEEDS(load("alice"));
    ck_assert(list.count == 1 && fi_credentials_find(&list, &key.id) == list.items);
    SUCCEEDS(load("bob"));
    ck_assert_uint_eq(list.count, 0);
    FAILS(fi_registry_explain(&list, &damage, &fault), FI_UNENROLLED);
    for (int i = 0; i < 2; i++)
        SUCCEEDS(fi_registry_remove(USERS, "alice", &key.id, &fault));
    ck_assert(!exists(ALICE));
}

ROOT_TEST(a_credential_that_would_not_read_back_is_not_stored)
{
    files_reset();
    key = signer_new(&fi_eddsa).credential;
    key.label[0] = '\0';
    FAILS(fi_registry_add(USERS, "alice", &key, &fault), FI_BAD_INPUT);
    ck_assert(!exists(ALICE));
}

ROOT_TEST(odd_user_names_reach_no_file)
{
    const char *const names[] = {"",
                                 ".",
                                 "..",
                                 ".lock",
                                 "./alice",
                                 "../users/alice",
                                 "/etc/facein/users/alice",
                                 "alice/",
                                 "alice,bob",
                                 "alice:",
                                 "alice\n",
                                 "al\xffice",
                                 repeated('a', FI_USER_MAX + 1)};

    start();
    for (size_t i = 0; i < FI_COUNT(names); i++) {
        FAILS(load(names[i]), FI_UNKNOWN_USER);
        ck_assert(fi_printable(fi_span_of(fault.message)));
        FAILS(fi_registry_add(USERS, names[i], &key, &fault), FI_UNKNOWN_USER);
        FAILS(fi_registry_remove(USERS, names[i], &key.id, &fault), FI_UNKNOWN_USER);
    }
    const char *const others[] = {"Alice", "alice ", "AD\\alice", "alice@example.org",
                                  repeated('a', FI_USER_MAX)};
    for (size_t i = 0; i < FI_COUNT(others); i++)
        SUCCEEDS(load(others[i]) && list.count == 0);
}

ROOT_TEST_ROWS(anything_unsafe_on_the_way_denies, (size_t)4 * SPOILINGS)
{
    static const char *const paths[] = {ALICE, USERS, FI_ETC_DIRECTORY, REVOKED_FILE};

    start();
    put(REVOKED_FILE, "");
    spoil(paths[row / SPOILINGS], row % SPOILINGS);
    FAILS(load("alice"), FI_FILE_UNSAFE);
    CONTAINS(fault.message, paths[row / SPOILINGS]);
    ck_assert_uint_eq(list.count, 0);
    FAILS(add_new(), FI_FILE_UNSAFE);
}

ROOT_TEST(what_cannot_be_read_is_not_unenrolled)
{
    start();
    ck_assert(chmod(ALICE, 0600) == 0 && seteuid(NOBODY) == 0);
    FAILS(load("alice"), FI_FILE_UNREADABLE);
    ck_assert_int_eq(seteuid(0), 0);
    FAILS(fi_registry_load(&list, SCRATCH "/absent", "alice", &damage, &fault), FI_FILE_UNREADABLE);
    put(ALICE, "\njunk\n");
    SUCCEEDS(load("alice"));
    CONTAINS(damage_reports, ALICE ":2: ");
    FAILS(fi_registry_explain(&list, &damage, &fault), FI_FILE_DAMAGED);
}

ROOT_TEST(edits_keep_damaged_lines_and_comments)
{
    static const char kept[] = "\xef\xbb\xbf# mine\r\n\r\nfacein1 es256 label=\"cut\nfacein9 x";
    char text[2048] = "";

    files_reset();
    put(ALICE, kept);
    SUCCEEDS(add_new());
    fi_append(text, sizeof text, "%s", content_of(ALICE));
    fi_append(text, sizeof text, "%s# end", content_of(ALICE) + sizeof kept);
    put(ALICE, text);
    SUCCEEDS(load("alice") && list.count == 2 && damage.count == 2);
    SUCCEEDS(fi_registry_remove(USERS, "alice", &key.id, &fault));
    ck_assert_mem_eq(content_of(ALICE), kept, sizeof kept - 1);
    ck_assert_str_eq(content_of(ALICE) + sizeof kept - 1, "\n# end");
}

ROOT_TEST(parallel_edits_lose_nothing)
{
    int status;

    start();
    const struct fi_key_id first = key.id;
    for (int i = 0; i < 12; i++) {
        key = signer_new(&fi_eddsa).credential;
        if (fork() == 0)
            _exit(!fi_registry_add(USERS, "alice", &key, &fault));
    }
    SUCCEEDS(fi_registry_remove(USERS, "alice", &first, &fault));
    while (wait(&status) > 0)
        ck_assert_int_eq(status, 0);
    SUCCEEDS(load("alice") && list.count == 12 && fi_credentials_find(&list, &first) == NULL);
}

ROOT_TEST(labels_are_numbered_without_splitting_a_character)
{
    start();
    SUCCEEDS(add_new());
    ck_assert_str_eq(key.label, "key-2");
    for (int i = 0; i < 2; i++) {
        key = signer_new(&fi_eddsa).credential;
        key.label[0] = '\0';
        fi_append(key.label, sizeof key.label, "%s\xe2\x82\xac!!", repeated("aA"[i], 59));
        SUCCEEDS(fi_registry_add(USERS, "alice", &key, &fault));
    }
    ck_assert_str_eq(key.label + 58, "A-2");
}

ROOT_TEST(the_stated_limits_hold)
{
    char line[FI_CREDENTIAL_LINE_SIZE], text[32768] = "";

    start();
    ck_assert(fi_credential_format(&key, line));
    for (int i = 0; i <= FI_CREDENTIALS_MAX; i++)
        fi_append(text, sizeof text, "%s\n", line);
    put(ALICE, text);
    SUCCEEDS(load("alice") && list.count == 64 && damage.count == 1);
    FAILS(add_new(), FI_BAD_INPUT);
    put(ALICE, "#");
    ck_assert_int_eq(truncate(ALICE, FI_CREDENTIAL_FILE_MAX), 0);
    SUCCEEDS(load("alice"));
    FAILS(add_new(), FI_BAD_INPUT);
    put(REVOKED_FILE, "#");
    ck_assert_int_eq(truncate(REVOKED_FILE, FI_REVOKED_FILE_MAX + 1), 0);
    FAILS(load("bob"), FI_FILE_UNREADABLE);
    put(REVOKED_FILE, "#");
    ck_assert_int_eq(truncate(ALICE, FI_CREDENTIAL_FILE_MAX + 1), 0);
    FAILS(load("alice"), FI_FILE_UNREADABLE);
    CONTAINS(fault.message, "256 KiB");
}

ROOT_TEST(a_revoked_key_counts_for_nobody_and_cannot_return)
{
    struct fi_credentials live = {0};

    start();
    for (int i = 0; i < 20; i++) {
        struct fi_key_id other = key.id;
        other.bytes[15] ^= (uint8_t)(1 + seeded_below(255));
        SUCCEEDS(fi_revoked_add(&other, "", &fault));
    }
    SUCCEEDS(load("alice") && !list.items[0].revoked);
    SUCCEEDS(fi_revoked_add(&key.id, "a note\nwith a second line", &fault));
    const off_t size = status_of(REVOKED_FILE).st_size;
    SUCCEEDS(fi_revoked_add(&key.id, "again", &fault) && status_of(REVOKED_FILE).st_size == size);
    SUCCEEDS(load("alice") && fi_credentials_select(&live, &list, FI_ROUTE_LOCAL, &fault));
    ck_assert_uint_eq(live.count, 0);
    FAILS(fi_registry_explain(&list, &damage, &fault), FI_REVOKED);
    FAILS(fi_registry_add(USERS, "bob", &key, &fault), FI_REVOKED);
}

ROOT_TEST(expiry_and_routes_are_explained)
{
    struct fi_credentials live = {0};

    start();
    SUCCEEDS(load("alice") && fi_credentials_select(&live, &list, FI_ROUTE_SSH_AGENT, &fault));
    FAILS(fi_registry_explain(&list, &damage, &fault), FI_NO_ROUTE);
    SUCCEEDS(fi_credentials_select(&live, &list, FI_ROUTE_SSH, &fault) && live.count == 1);
    list.items[0].expires = 20200101;
    FAILS(fi_registry_explain(&list, &damage, &fault), FI_EXPIRED);
    fi_credentials_free(&live);
}

ROOT_TEST(a_damaged_revoked_list_denies_everyone)
{
    start();
    for (size_t digits = 1; digits <= 34; digits += digits == 31 ? 2 : 1) {
        put(REVOKED_FILE, repeated('a', digits));
        FAILS(load("alice"), FI_FILE_DAMAGED);
    }
    put(REVOKED_FILE, repeated('g', 32));
    SUCCEEDS(fi_revoked_add(&key.id, "", &fault));
    CONTAINS(content_of(REVOKED_FILE), fi_key_id_text(&key.id).text);
    FAILS(load("alice"), FI_FILE_DAMAGED);
    CONTAINS(fault.message, REVOKED_FILE ":1: ");
}

ROOT_TEST_ROWS(files_read_the_same_however_they_are_saved, SAVINGS)
{
    char ids[128] = "";

    start();
    SUCCEEDS(add_new());
    put(ALICE, saved_as(content_of(ALICE), row));
    fi_append(ids, sizeof ids, "%s # note\n%s\n", repeated('F', 32), fi_key_id_text(&key.id).text);
    put(REVOKED_FILE, saved_as(ids, row));
    SUCCEEDS(load("alice") && list.count == 2 && damage.count == 0);
    ck_assert(!list.items[0].revoked && list.items[1].revoked);
    SUCCEEDS(fi_registry_remove(USERS, "alice", &key.id, &fault) && add_new());
    SUCCEEDS(load("alice") && list.count == 2 && damage.count == 0 && !list.items[1].revoked);
}

ROOT_TEST(a_long_revoked_list_counts_to_its_last_line)
{
    static const char *const endings[] = {"\n", "\r\n", " # a note\n", "\r", "\t#\r#\n\n"};
    static char text[512 * 1024];
    size_t length = 0;

    start();
    for (size_t i = 0; i < 5000; i++)
        length += (size_t)sprintf(text + length, "%032zX%s", i, endings[i % FI_COUNT(endings)]);
    memset(text + length, '#', (size_t)200 * 1024);
    length += (size_t)200 * 1024;
    put(REVOKED_FILE, text);
    SUCCEEDS(add_new() && load("alice") && !list.items[1].revoked);
    sprintf(text + length, "\n%032d # before a bare CR\r%s", 0, fi_key_id_text(&key.id).text);
    for (char *letter = text + length; *letter != '\0'; letter++)
        *letter = (char)toupper(*letter);
    put(REVOKED_FILE, text);
    SUCCEEDS(load("alice") && !list.items[0].revoked && list.items[1].revoked);
    sprintf(text + length, "\n%032d x\n", 0);
    put(REVOKED_FILE, text);
    FAILS(load("alice"), FI_FILE_DAMAGED);
    CONTAINS(fault.message, REVOKED_FILE ":7002: ");
}

TEST(every_listed_key_is_found_in_any_order)
{
    struct fi_key_id ids[40];
    struct fi_revoked revoked;
    char text[2048] = "";

    seeded_fill(ids, sizeof ids);
    for (size_t i = 0; i < FI_COUNT(ids); i += 2) {
        fi_append(text, sizeof text, "%s\n", fi_key_id_text(&ids[i]).text);
        ids[i + 1] = ids[i];
        ids[i + 1].bytes[i % FI_KEY_ID_SIZE + 1] ^= 1;
    }
    SUCCEEDS(fi_revoked_parse(&revoked, fi_span_of(text), &fault));
    for (size_t i = 0; i < FI_COUNT(ids); i++)
        ck_assert_int_eq(fi_revoked_has(&revoked, &ids[i]), i % 2 == 0);
    fi_revoked_free(&revoked);
}
