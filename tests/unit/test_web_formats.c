/* Route web's addresses, settings, registry line, notification topic and limits against fatigue. */
#include <stdio.h>

#include "common/web/fatigue.h"
#include "common/web/notice_topic.h"
#include "common/web/round.h"
#include "tests/unit/support/files.h"
#include "tests/unit/support/phone.h"

#define FIXTURES CHECKOUT "/tests/fixtures/v1/"
#define MINUTE ((int64_t)60 * 1000)

TEST(an_address_is_spelt_as_a_browser_spells_it)
{
    static const char *const pages[][3] = {
        {" HTTPS://Approve.Example.COM:443 ", PHONE_ORIGIN "/", PHONE_ORIGIN},
        {PHONE_ORIGIN ":8443/Me/", PHONE_ORIGIN ":8443/Me/", PHONE_ORIGIN ":8443"},
    };
    static const char *const relays[][2] = {
        {"https://Ntfy.example.com/", "https://ntfy.example.com"},
        {"https://192.0.2.1/ntfy//", "https://192.0.2.1/ntfy"},
        {"http://localhost:80", "http://localhost"},
        {"http://127.0.1.2:8080", "http://127.0.1.2:8080"},
        {"http://[::1]:8080", "http://[::1]:8080"},
    };
    struct fi_web_address address;

    for (size_t i = 0; i < FI_COUNT(pages); i++) {
        SUCCEEDS(fi_page_parse(&address, fi_span_of(pages[i][0]), &fault));
        ck_assert_str_eq(address.url, pages[i][1]);
        ck_assert_str_eq(address.origin, pages[i][2]);
        ck_assert_str_eq(address.host, PHONE_HOST);
    }
    for (size_t i = 0; i < FI_COUNT(relays); i++) {
        SUCCEEDS(fi_relay_parse(&address, fi_span_of(relays[i][0]), &fault));
        ck_assert_str_eq(address.url, relays[i][1]);
    }
}

TEST(an_address_that_could_be_read_two_ways_or_overheard_is_refused)
{
    static const char *const for_both[] = {
        "",
        "example.com",
        "https://",
        "http://example.com",
        "http://127.example.com",
        "http://localhost.example.com",
        "http://192.0.2.1",
        "http://127.1.1.1.1",
        "http://127.999.0.1",
        "https://user@example.com",
        "https://example.com\\@example.org",
        "https://example.com/?a",
        "https://example.com/#a",
        "https://example.com:0",
        "https://example.com:65536",
        "https://example..com",
        "https://exa\"mple.com",
        "https://b\303\274cher.example",
    };
    static const char *const for_a_page[] = {"http://localhost", "https://192.0.2.1",
                                             "https://[::1]"};
    struct fi_web_address address;

    for (size_t i = 0; i < FI_COUNT(for_both); i++) {
        FAILS(fi_page_parse(&address, fi_span_of(for_both[i]), &fault), FI_BAD_INPUT);
        FAILS(fi_relay_parse(&address, fi_span_of(for_both[i]), &fault), FI_BAD_INPUT);
    }
    for (size_t i = 0; i < FI_COUNT(for_a_page); i++)
        FAILS(fi_page_parse(&address, fi_span_of(for_a_page[i]), &fault), FI_BAD_INPUT);
}

TEST_ROWS(a_stored_passkey_opens_whole, SAVINGS)
{
    const char *const text = saved_as(content_of(FIXTURES "registry-passkey"), row);
    struct fi_credentials list = {0};
    struct fi_damage damage = {0};
    char line[FI_CREDENTIAL_LINE_SIZE];

    SUCCEEDS(fi_credentials_parse(&list, fi_span_of(text), "alice", &damage, &fault));
    ck_assert(list.count == 1 && damage.count == 0);
    ck_assert_str_eq(list.items[0].origin, PHONE_ORIGIN ":8443");
    ck_assert(fi_credentials_hold_passkey(&list, PHONE_ORIGIN ":8443"));
    ck_assert(!fi_credentials_hold_passkey(&list, PHONE_ORIGIN));
    ck_assert(fi_credential_format(list.items, line));
    CONTAINS(content_of(FIXTURES "registry-passkey"), line);
    fi_credentials_free(&list);
}

TEST(a_passkeys_line_must_agree_with_its_origin)
{
    for (int change = 0; change < 4; change++) {
        struct fi_credential written = phone_new().signer.credential, read;
        const struct fi_credential edwards = signer_new(&fi_eddsa).credential;
        char line[FI_CREDENTIAL_LINE_SIZE];

        written.suite = change == 0 ? edwards.suite : written.suite;
        written.key = change == 0 ? edwards.key : written.key;
        snprintf(written.rp_id, sizeof written.rp_id, "%s",
                 change == 1 ? "example.com" : PHONE_HOST);
        snprintf(written.origin, sizeof written.origin, "%s",
                 change == 2   ? PHONE_ORIGIN "/path"
                 : change == 3 ? "http://" PHONE_HOST
                               : PHONE_ORIGIN);
        ck_assert(fi_credential_format(&written, line));
        FAILS(fi_credential_parse(&read, fi_span_of(line), &fault), FI_BAD_INPUT);
        CONTAINS(fault.message, "origin");
    }
}

TEST_ROWS(a_stored_topic_opens_whole, SAVINGS)
{
    struct fi_web_topic topic;

    ck_assert(
        fi_notice_topic_parse(&topic, fi_span_of(saved_as(content_of(FIXTURES "notify"), row))));
    ck_assert_str_eq(topic.text, "fiAAECAwQFBgcICQoLDA0ODxAR");
    ck_assert(!fi_notice_topic_parse(&topic, SPAN("facein-notify1 fiAAEC/../x")));
}

TEST(a_stored_tally_opens_whole)
{
    struct fi_tally tally;

    ck_assert(fi_tally_parse(&tally, fi_span_of(content_of(FIXTURES "tally"))));
    ck_assert(tally.holder == 4242 && tally.holder_start == 555 && tally.held_until == 990000);
    ck_assert(tally.strikes[0] == 900000 && tally.strikes[1] == 800000 && tally.strikes[2] == 0);
}

TEST(three_strikes_in_ten_minutes_pause_for_ten)
{
    struct fi_tally tally = {.strikes = {100 * MINUTE, 95 * MINUTE}};

    ck_assert(!fi_tally_exhausted(&tally, 3, 100 * MINUTE));
    tally.strikes[2] = 90 * MINUTE;
    ck_assert(!fi_tally_exhausted(&tally, 3, 100 * MINUTE));
    tally.strikes[2]++;
    ck_assert(fi_tally_exhausted(&tally, 3, 100 * MINUTE));
    ck_assert(fi_tally_exhausted(&tally, 3, 110 * MINUTE - 1));
    ck_assert(!fi_tally_exhausted(&tally, 3, 110 * MINUTE));
    ck_assert(!fi_tally_exhausted(&tally, 3, MINUTE));
}

TEST(a_code_may_be_typed_with_blanks)
{
    ck_assert_str_eq(fi_web_code_in(" 027 182\r").text, "027182");
    ck_assert_str_eq(fi_web_code_in("027-182").text, "027182");
    ck_assert_str_eq(fi_web_code_in("0271828").text, "");
}

ROOT_TEST_ROWS(the_routes_settings_are_read_however_they_were_saved, SAVINGS)
{
    struct fi_settings settings;
    struct fi_damage damage = {0};

    files_reset();
    put(FI_CONFIGURATION_FILE, saved_as("page=" PHONE_ORIGIN "\nrelay=https://ntfy.example.com/\n"
                                        "[sudo]\nqr=Never\nweb_timeout=30\n",
                                        row));
    SUCCEEDS(fi_settings_load(&settings, "sudo", NULL, 0, &damage, &fault));
    ck_assert_str_eq(settings.page.url, PHONE_ORIGIN "/");
    ck_assert_str_eq(settings.relay.url, "https://ntfy.example.com");
    ck_assert(settings.qr == FI_QR_NEVER && settings.web_timeout == 30);
    SUCCEEDS(fi_settings_load(&settings, "login", NULL, 0, &damage, &fault));
    ck_assert(settings.qr == FI_QR_AUTO && settings.web_timeout == 90);
    for (const char **wrong =
             (const char *[]){"page=http://a", "relay=a", "qr=yes", "web_timeout=0", NULL};
         *wrong != NULL; wrong++)
        FAILS(fi_settings_load(&settings, "sudo", wrong, 1, &damage, &fault), FI_BAD_SETTING);
}
