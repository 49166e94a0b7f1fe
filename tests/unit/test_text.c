/* Escaping, dates, numbers, encodings and the failure vocabulary. */
#include <ctype.h>
#include <errno.h>

#include "common/base/clock.h"
#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "tests/unit/support/unit.h"

TEST(what_could_deceive_is_escaped)
{
    static const char *const cases[][2] = {
        {"Zo\xc3\xab \xf0\x9f\x94\x91", "Zo\xc3\xab \xf0\x9f\x94\x91"},
        {"\033\n\x7f", "\\x1b\\x0a\\x7f"},
        {"\"\\", "\\\"\\\\"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xe2\x80\x8f", "\\xe2\\x80\\x8f"},
        {"\xe3\x85\xa4", "\\xe3\\x85\\xa4"},
        {"\xc0\xaf", "\\xc0\\xaf"},
        {"\xed\xa0\x80", "\\xed\\xa0\\x80"},
        {"\xe2\x82", "\\xe2\\x82"},
        {"\xc3(", "\\xc3("},
    };

    for (size_t i = 0; i < FI_COUNT(cases); i++) {
        const struct fi_shown shown = fi_shown(cases[i][0]);
        ck_assert_str_eq(shown.text, cases[i][1]);
    }
}

TEST(escaped_text_is_printable_and_marked_when_cut)
{
    for (int i = 0; i < 2000; i++) {
        char text[40], out[40];
        const size_t size = sizeof FI_SHORTENED + seeded_below(30);

        seeded_fill(text, sizeof text);
        fi_escape(out, size, (struct fi_span){text, sizeof text}, "");
        ck_assert(strlen(out) < size && fi_printable(fi_span_of(out)));
        ck_assert_str_eq(out + strlen(out) - strlen(FI_SHORTENED), FI_SHORTENED);
    }
}

TEST(a_value_cannot_forge_a_log_field)
{
    char line[100] = "";

    fi_append_log_field(line, sizeof line, "a", "plain");
    fi_append_log_field(line, sizeof line, "b", "");
    fi_append_log_field(line, sizeof line, "c", "\" result=ok");
    ck_assert_str_eq(line, "a=plain b=\"\" c=\"\\\" result\\x3dok\"");
}

TEST(only_days_that_exist_are_dates)
{
    static const char *const good[] = {"1970-01-01", "2000-02-29", "2024-02-29", "9999-12-31"};
    static const char *const bad[] = {"",           "1969-12-31", "2100-02-29",  "2025-02-29",
                                      "2025-04-31", "2025-00-01", "2025-13-01",  "2025-01-00",
                                      "2025-1-01",  "2025-01-1",  "02025-01-01", "2025-01-01x"};
    uint32_t date;

    for (size_t i = 0; i < FI_COUNT(good); i++)
        ck_assert(fi_date_parse(fi_span_of(good[i]), &date) &&
                  strcmp(fi_date_text(date).text, good[i]) == 0);
    for (size_t i = 0; i < FI_COUNT(bad); i++)
        ck_assert_msg(!fi_date_parse(fi_span_of(bad[i]), &date), "%s", bad[i]);
    ck_assert(fi_date_parse(fi_span_of(fi_date_text(fi_date_today()).text), &date));
    ck_assert_uint_lt(date, 99991231);
}

TEST(later_dates_cross_months_and_years)
{
    ck_assert_uint_eq(fi_date_after(20261225, 14), 20270108);
    ck_assert_uint_eq(fi_date_after(20280220, 14), 20280305);
    ck_assert_uint_eq(fi_date_after(20270220, 14), 20270306);
    ck_assert_uint_eq(fi_date_after(20270601, 0), 20270601);
}

TEST(numbers_do_not_wrap)
{
    uint64_t number;

    ck_assert(fi_span_number(SPAN("18446744073709551615"), UINT64_MAX, &number) &&
              number == UINT64_MAX);
    ck_assert(!fi_span_number(SPAN("18446744073709551616"), UINT64_MAX, &number));
    ck_assert(!fi_span_number(SPAN("7"), 5, &number) && !fi_span_number(SPAN(""), 5, &number));
}

TEST(decoders_take_their_alphabet_and_no_other_byte)
{
    for (int byte = 0; byte < 256; byte++) {
        const char text[] = {'A', 'A', 'A', (char)byte};
        uint8_t out[3];
        struct fi_writer writer = fi_writer_over(out, sizeof out);

        ck_assert_int_eq(fi_base64_decode(&writer, (struct fi_span){text, 4}, FI_BASE64_URL),
                         isalnum(byte) || byte == '-' || byte == '_');
        ck_assert_int_eq(fi_hex_decode(out, 2, (struct fi_span){text, 4}), isxdigit(byte) != 0);
    }
}

TEST(hexadecimal_must_fill_its_buffer)
{
    uint8_t out[2];

    ck_assert(fi_hex_decode(out, sizeof out, SPAN("abcd")));
    ck_assert(!fi_hex_decode(out, sizeof out, SPAN("ab")));
    ck_assert(!fi_hex_decode(out, sizeof out, SPAN("abcdef")));
}

TEST(a_short_buffer_fails_without_aborting)
{
    char text[4] = "";
    uint8_t bytes[300];
    struct fi_writer writer = fi_writer_over(bytes, sizeof bytes);

    ck_assert(!fi_base64_append(text, sizeof text, fi_bytes_of("abc"), FI_BASE64_URL));
    fi_write_text(&writer, FI_PREFIX_8, repeated('a', 256));
    ck_assert(writer.failed);
    writer = fi_writer_over(bytes, 3);
    fi_write_u16(&writer, 0x6162);
    fi_write_raw(&writer, "cd", 2);
    fi_write_u8(&writer, 'e');
    ck_assert(writer.failed &&
              fi_bytes_equal((struct fi_bytes){bytes, writer.length}, fi_bytes_of("ab")));
    struct fi_reader reader = fi_reader_over(bytes, 3);
    ck_assert(fi_read_u16(&reader) == 0x6162 && fi_read_u32(&reader) == 0 &&
              !fi_read_done(&reader));
}

TEST(only_the_verifier_can_say_verified)
{
    for (int number = 0; number < 256; number++) {
        ck_assert_int_lt(fi_reason_from_prover((uint8_t)number), FI_FIRST_LOCAL_REASON);
        ck_assert_int_eq(fi_reason_info(number)->outcome == FI_OUTCOME_VERIFIED,
                         number == FI_VERIFIED);
    }
    errno = ENOMEM;
    FAILS(fi_fail_errno(&fault, FI_FILE_UNREADABLE, "reading"), FI_NO_MEMORY);
}
