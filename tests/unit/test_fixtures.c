/* Files stored by format version 1. Every release must read them; never regenerate them. */
#include "common/registry/counters.h"
#include "common/registry/registry.h"
#include "common/registry/revoked.h"
#include "common/settings/settings.h"
#include "common/verifier/host_keys.h"
#include "tests/unit/support/files.h"

#define FIXTURES CHECKOUT "/tests/fixtures/v1/"
#define SERVED_KEY                                                                                 \
    "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAICp41zsJ4Fsaqc/pKLLKRTbhb8LraB/en+Q1BtTxrZu/"
#define STALE_KEY "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILjLnCjPgS+K/wFzHZ1NLFtWeNDL/QAejuUHSnXrrOVW"

static void check_first_two(const struct fi_credential *items)
{
    ck_assert_str_eq(items[0].label, "Zo\xc3\xab's \"blue\" key");
    ck_assert_str_eq(items[0].rp_id, "pam://facein");
    ck_assert(items[0].suite == &fi_es256 && items[0].always_verify && !items[0].revoked);
    ck_assert(items[0].added == 20260131 && items[0].expires == 0);
    ck_assert(items[0].handle_length == 48 && items[0].handle[47] == 47);
    ck_assert_str_eq(items[1].rp_id, "pam://oldhost");
    ck_assert(items[1].suite == &fi_eddsa && items[1].resident && !items[1].always_verify);
    ck_assert_uint_eq(items[1].expires, 20250301);
}

ROOT_TEST(the_registry_and_revoked_list_open_whole)
{
    struct fi_credentials list = {0};
    struct fi_damage damage = {0};
    struct fi_revoked revoked;

    files_reset();
    put(FI_REGISTRY_DIRECTORY "/alice", content_of(FIXTURES "registry"));
    put(REVOKED_FILE, content_of(FIXTURES "revoked"));
    SUCCEEDS(fi_registry_load(&list, FI_REGISTRY_DIRECTORY, "alice", &damage, &fault));
    ck_assert(list.count == 4 && damage.count == 0);
    check_first_two(list.items);
    ck_assert(list.items[2].revoked && fi_credential_is_openssh(&list.items[2]));
    ck_assert(!list.items[3].revoked && list.items[3].handle_length == 0);
    SUCCEEDS(fi_revoked_load(&revoked, &fault));
    ck_assert_uint_eq(revoked.count, 2);
    fi_revoked_free(&revoked);
    fi_credentials_free(&list);
}

TEST(the_client_keys_open_whole)
{
    const struct fi_span text = fi_span_of(content_of(FIXTURES "keys"));
    struct fi_credentials list = {0};
    struct fi_damage damage = {0};

    SUCCEEDS(fi_credentials_parse(&list, text, "keys", &damage, &fault));
    ck_assert(list.count == 2 && damage.count == 0);
    check_first_two(list.items);
    fi_credentials_free(&list);
}

TEST(the_usage_file_opens_whole)
{
    struct fi_counter_file usage;

    ck_assert(fi_counter_parse(&usage, fi_span_of(content_of(FIXTURES "usage"))));
    ck_assert(usage.counter == 41 && usage.last_use == 1767225600);
}

ROOT_TEST(the_usage_link_opens_whole)
{
    struct fi_directory state;
    struct fi_counter_file stored;

    files_reset();
    ck_assert_int_eq(
        symlink(content_of(FIXTURES "usage"), SCRATCH "/00000000000000000000000000000000.link"), 0);
    SUCCEEDS(fi_directory_open(&state, SCRATCH, FI_ABSENT_FAILS, &fault));
    SUCCEEDS(fi_counter_read(&stored, &state, &(struct fi_key_id){0}, &fault));
    ck_assert(stored.counter == 41 && stored.last_use == 1767225600);
    fi_directory_close(&state);
}

ROOT_TEST(the_record_of_host_keys_opens_whole)
{
    struct fi_host_keys keys;
    struct fi_host_keys served = {0};
    struct fi_host_keys stale = {0};

    fi_host_keys_parse(&served, fi_span_of(SERVED_KEY));
    fi_host_keys_parse(&stale, fi_span_of(STALE_KEY));
    files_reset();
    put(FI_ETC_DIRECTORY "/" FI_HOST_KEYS_NAME, content_of(FIXTURES "host_keys"));
    put(SCRATCH "/host key", "");
    put(SCRATCH "/host key.pub", STALE_KEY);
    SUCCEEDS(fi_host_keys_load(&keys, FI_HOST_KEYS_PATTERN, &fault));
    ck_assert(fi_host_keys_hold(&keys, served.fingerprints[0]));
    ck_assert(stale.count == 1 && !fi_host_keys_hold(&keys, stale.fingerprints[0]));
}

ROOT_TEST(the_configuration_opens_whole)
{
    struct fi_settings settings;
    struct fi_damage damage = {0};

    files_reset();
    put(FI_CONFIGURATION_FILE, content_of(FIXTURES "facein.conf"));
    SUCCEEDS(fi_settings_load(&settings, "sudo", NULL, 0, &damage, &fault));
    ck_assert(settings.verification_required && settings.timeout == 20 && settings.wait == 5);
    ck_assert(settings.ignore_unenrolled && settings.quiet && settings.debug);
    ck_assert(settings.routes.order[0] == FI_ROUTE_AGENT &&
              settings.routes.order[1] == FI_ROUTE_LOCAL);
    ck_assert_int_eq(settings.pin, FI_PIN_ASK);
    ck_assert_str_eq(settings.registry, "/srv/keys");
    ck_assert_str_eq(settings.host_keys, "/etc/ssh/host keys/*.pub");
    SUCCEEDS(fi_settings_load(&settings, "swaylock", NULL, 0, &damage, &fault));
    ck_assert(!settings.verification_required && settings.pin == FI_PIN_NEVER &&
              settings.start_on_empty);
    ck_assert_uint_eq(damage.count, 0);
}
