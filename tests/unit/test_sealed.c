/* The age container, its keys' text, and the variables of an entry. */
#include "pam_facein/cli/sealed/age.h"
#include "pam_facein/cli/sealed/bech32.h"
#include "pam_facein/cli/sealed/secret.h"
#include "tests/unit/support/unit.h"

#define PLAINTEXT "# facein-secret 1 a\nA=1\n"
#define ZEROS_16 "AAAAAAAAAAAAAAAAAAAAAA"
#define ZEROS_32 ZEROS_16 "AAAAAAAAAAAAAAAAAAAAA"
#define FULL_LINE ZEROS_32 "AAAAAAAAAAAAAAAAAAAAA\n"
#define X25519 "-> X25519 " ZEROS_32 "\n" ZEROS_32 "\n"
#define FOUR(text) text text text text

static struct secret secret;
static struct age_seal seal;
static struct age_identity backup;
static char text[AGE_FILE_MAX];

static size_t sealed(void)
{
    struct fi_writer out = fi_writer_over(text, sizeof text);

    seeded_fill(&seal, sizeof seal);
    ck_assert(age_identity_make(&backup));
    ck_assert(age_encrypt(&out, fi_bytes_of(PLAINTEXT), &seal,
                          &(struct age_recipients){{backup.recipient}, 1}));
    return out.length;
}

static bool opens(size_t length, bool by_backup)
{
    char clear[128];
    struct fi_writer plaintext = fi_writer_over(clear, sizeof clear);
    struct age_file file;
    struct age_file_key key;

    return age_parse(&file, (struct fi_span){text, length}, &fault) &&
           (by_backup ? age_unwrap_x25519(&key, &file, &backup)
                      : age_unwrap_prf(&key, &file, &seal.wrapping)) &&
           age_decrypt(&plaintext, &file, &key, &fault);
}

TEST_ROWS(no_changed_cut_or_longer_file_opens, 2)
{
    const size_t length = sealed();

    ck_assert(opens(length, row));
    for (size_t byte = 0; byte < length; byte++) {
        const size_t bit = 8 * byte + seeded_below(8);

        flip_bit(text, bit);
        ck_assert_msg(!opens(length, row), "bit %zu", bit);
        flip_bit(text, bit);
        ck_assert_msg(!opens(byte, row), "%zu bytes", byte);
    }
    ck_assert(!opens(length + 1, row));
}

TEST(another_key_opens_nothing)
{
    const size_t length = sealed();

    flip_bit(&seal.wrapping, 7);
    ck_assert(age_identity_make(&backup));
    ck_assert(!opens(length, false) && !opens(length, true));
}

static const struct {
    const char *stanzas;
    bool sound;
} headers[] = {
    {"-> grease a b c d\n\n", true},
    {"-> grease\n" FULL_LINE "\n", true},
    {"-> grease\n" FULL_LINE FULL_LINE "AA\n", true},
    {FOUR(FOUR(X25519)), true},
    {FOUR(FOUR(X25519)) X25519, false},
    {"", false},
    {"-> grease\n" FULL_LINE, false},
    {"-> grease\nA" FULL_LINE "\n", false},
    {"-> grease\nAB\n", false},
    {"-> grease\nAA==\n", false},
    {"-> grease  a\n\n", false},
    {"-> gr\x80se\n\n", false},
    {"-> X25519 " ZEROS_32 " more\n" ZEROS_32 "\n", false},
    {"-> X25519 " ZEROS_16 "\n" ZEROS_32 "\n", false},
    {"-> " AGE_PRF_LABEL " " ZEROS_16 "\n" ZEROS_16 "\n", false},
};

TEST_ROWS(headers_follow_the_format, FI_COUNT(headers))
{
    struct age_file file;

    fi_append(text, sizeof text, "age-encryption.org/v1\n%s--- " ZEROS_32 "\n" ZEROS_32,
              headers[row].stanzas);
    ck_assert_int_eq(age_parse(&file, fi_span_of(text), &fault), headers[row].sound);
}

TEST(a_share_of_small_order_gives_no_key)
{
    struct age_key key;

    ck_assert(age_identity_make(&backup));
    ck_assert(!age_x25519_receive(&key, &(struct age_recipient){{0}}, &backup));
    FAILS(age_recipient_parse(&backup.recipient,
                              fi_span_of(age_recipient_text(&(struct age_recipient){{0}}).text),
                              &fault),
          FI_BAD_INPUT);
}

TEST(bech32_matches_bip_173_and_notices_each_slip)
{
    static const uint8_t counting[] = {0x00, 0x44, 0x32, 0x14, 0xc7, 0x42, 0x54, 0xb6, 0x35, 0xcf,
                                       0x84, 0x65, 0x3a, 0x56, 0xd7, 0xc6, 0x75, 0xbe, 0x77, 0xdf};
    uint8_t bytes[sizeof counting];

    ck_assert(
        bech32_append(text, sizeof text, "abcdef", (struct fi_bytes){counting, sizeof bytes}));
    ck_assert_str_eq(text, "abcdef1qpzry9x8gf2tvdw0s3jn54khce6mua7lmqqqxw");
    ck_assert(bech32_decode(bytes, sizeof bytes, "abcdef", fi_span_of(text)));
    ck_assert_mem_eq(bytes, counting, sizeof bytes);
    for (char *c = text; *c != '\0'; c++) {
        const char right = *c;

        *c = right == 'q' ? 'p' : 'q';
        ck_assert(!bech32_decode(bytes, sizeof bytes, "abcdef", fi_span_of(text)));
        *c = right;
    }
}

TEST(any_value_reads_back_exactly)
{
    static const char awkward[] = "a=#$ \t\r\n\"'\\n\xc2\xa0\xef\xbb\xbf\x01";
    static const char *const keys[] = {"A", "a", "export", "a.b-c"};
    char value[8], found[8];

    for (int round = 0; round < 20000; round++) {
        const char *const key = keys[seeded_below(FI_COUNT(keys))];
        const size_t length = seeded_below(sizeof value);

        for (size_t i = 0; i < length; i++)
            value[i] = awkward[seeded_below(sizeof awkward - 1)];
        value[length] = '\0';
        SUCCEEDS(secret_begin(&secret, round % 2 ? "env/API" : "env/shop", &fault));
        SUCCEEDS(secret_add_variable(&secret, key, fi_span_of(value), &fault));
        ck_assert_msg(secret_value(&secret, key, found, sizeof found) && strcmp(found, value) == 0,
                      "%s", secret.text);
    }
}

static const char *const lone_lines[][4] = {
    {"ci/TOKEN", "\xef\xbb\xbf abc \r\n", "TOKEN", "abc"},
    {"TOKEN", "QUJD==", "TOKEN", "QUJD=="},
    {"TOKEN", "#pass=word", "TOKEN", "#pass=word"},
    {"TOKEN", "pass=word", "TOKEN", "pass=word"},
    {"DEV", "export A=1\n", "A", "1"},
    {"dev", "a=1", "a", "1"},
};

TEST_ROWS(an_entry_named_like_a_variable_may_be_its_value, FI_COUNT(lone_lines))
{
    SUCCEEDS(secret_begin(&secret, lone_lines[row][0], &fault));
    SUCCEEDS(secret_add(&secret, fi_span_of(lone_lines[row][1]), &fault));
    ck_assert(secret_value(&secret, lone_lines[row][2], text, sizeof text));
    ck_assert_str_eq(text, lone_lines[row][3]);
}

TEST(a_plaintext_opens_under_its_own_name_and_version)
{
    SUCCEEDS(secret_read(&secret, "a", SPAN(PLAINTEXT), &fault));
    ck_assert_str_eq(secret.text, "A=1\n");
    FAILS(secret_read(&secret, "A", SPAN(PLAINTEXT), &fault), FI_FILE_DAMAGED);
    FAILS(secret_read(&secret, "a", SPAN("# facein-secret 2 a\n"), &fault), FI_FILE_DAMAGED);
    CONTAINS(fault.message, "upgrade");
    FAILS(secret_read(&secret, "a", SPAN("A=1\n"), &fault), FI_FILE_DAMAGED);
    ck_assert_int_eq(secret.length, 0);
}
