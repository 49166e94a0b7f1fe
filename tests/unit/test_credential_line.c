/* One credential as one line. */
#include "tests/unit/support/files.h"
#include "tests/unit/support/signer.h"

static char line[FI_CREDENTIAL_LINE_SIZE];
static struct fi_credential parsed;

/* Parses the start of a line, followed by a valid key field. */
static bool parse_with_key(const char *start)
{
    const struct fi_credential credential = signer_new(&fi_eddsa).credential;
    char text[4096] = "";

    ck_assert(fi_credential_format(&credential, line));
    fi_append(text, sizeof text, "%s%s", start, strstr(line, " key="));
    return fi_credential_parse(&parsed, fi_span_of(text), &fault);
}

TEST_ROWS(the_longest_credential_reads_back, SUITES)
{
    struct fi_credential credential = signer_new(suites[row]).credential;
    char again[FI_CREDENTIAL_LINE_SIZE];

    FAILS(fi_credential_set_label(&credential, fi_span_of(repeated('a', 65)), &fault),
          FI_BAD_INPUT);
    FAILS(fi_credential_set_rp_id(&credential, fi_span_of(repeated('a', 256)), &fault),
          FI_BAD_INPUT);
    SUCCEEDS(fi_credential_set_label(&credential, fi_span_of(repeated('"', 64)), &fault));
    SUCCEEDS(fi_credential_set_rp_id(&credential, fi_span_of(repeated('\\', 255)), &fault));
    credential.handle_length = FI_HANDLE_MAX;
    credential.added = credential.expires = 20300101;
    credential.always_verify = true;
    ck_assert(fi_credential_format(&credential, line));
    SUCCEEDS(fi_credential_parse(&parsed, fi_span_of(line), &fault));
    ck_assert_str_eq(parsed.label, credential.label);
    ck_assert_str_eq(parsed.rp_id, credential.rp_id);
    ck_assert(fi_credential_format(&parsed, again) && strcmp(line, again) == 0);
}

TEST(no_label_can_change_another_field)
{
    static const char *const pieces[] = {"\"", "\\", " ", "#", "key=", "rp=x", "verify=always"};
    struct fi_credential credential = signer_new(&fi_es256).credential;

    credential.resident = true;
    for (int i = 0; i < 300; i++) {
        char label[FI_LABEL_MAX + 1] = "";
        for (int j = 0; j < 4; j++)
            fi_append(label, sizeof label, "%s", pieces[seeded_below(FI_COUNT(pieces))]);
        if (!fi_credential_set_label(&credential, fi_span_of(label), &fault))
            continue;
        SUCCEEDS(fi_credential_format(&credential, line) &&
                 fi_credential_parse(&parsed, fi_span_of(line), &fault));
        ck_assert_str_eq(parsed.label, credential.label);
        ck_assert(parsed.resident && !parsed.always_verify && strcmp(parsed.rp_id, FI_RP_ID) == 0);
    }
}

TEST_ROWS(a_restricted_line_cut_at_any_byte_does_not_count, SUITES)
{
    struct fi_credential credential = signer_new(suites[row]).credential;

    credential.always_verify = true;
    credential.expires = 20300101;
    ck_assert(fi_credential_format(&credential, line));
    for (size_t length = 0; length < strlen(line); length++)
        FAILS(fi_credential_parse(&parsed, (struct fi_span){line, length}, &fault), FI_BAD_INPUT);
    SUCCEEDS(fi_credential_parse(&parsed, fi_span_of(line), &fault));
    ck_assert(parsed.always_verify && parsed.expires == 20300101);
    fi_append(line, sizeof line, " added=2020-01-01");
    FAILS(fi_credential_parse(&parsed, fi_span_of(line), &fault), FI_BAD_INPUT);
}

TEST(keywords_may_be_in_either_case_and_order)
{
    SUCCEEDS(parse_with_key("FACEIN1 EdDSA RP=Ab Verify=ALWAYS LABEL=\"My key\""));
    ck_assert(parsed.always_verify && strcmp(parsed.rp_id, "Ab") == 0);
    ck_assert_str_eq(parsed.label, "My key");
}

TEST(each_mistake_is_named)
{
    static const char *const mistakes[][2] = {
        {"facein2 eddsa label=a rp=b", "newer release"},
        {"alice eddsa label=a rp=b", "starts with"},
        {"facein1 rsa label=a rp=b", "unknown type"},
        {"facein1 es256 label=a rp=b", "needs 65"},
        {"facein1 eddsa rp=b", "label= is missing"},
        {"facein1 eddsa label=a", "rp= is missing"},
        {"facein1 eddsa label= rp=b", "a label must"},
        {"facein1 eddsa label=\033 rp=b", "a label must"},
        {"facein1 eddsa label=\"a\"b rp=b", "closing quote"},
        {"facein1 eddsa label=\"a rp=b", "closing quote"},
        {"facein1 eddsa label=a rp=b expire=2020-01-01", "did you mean expires="},
        {"facein1 eddsa label=a rp=b verify", "did you mean verify="},
        {"facein1 eddsa label=a rp=b verify=never", "can only be"},
        {"facein1 eddsa label=a rp=b expires=2020-02-30", "not a date"},
        {"facein1 eddsa label=a rp=b expires=2020-01-01 expires=2999-01-01", "twice"},
        {"facein1 eddsa label=a rp=b handle=", "not base64"},
        {"facein1 eddsa label=a rp=b handle=AAAA!", "not base64"},
        {"facein1 eddsa key=AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=", "not a valid"},
    };

    for (size_t i = 0; i < FI_COUNT(mistakes); i++) {
        FAILS(parse_with_key(mistakes[i][0]), FI_BAD_INPUT);
        CONTAINS(fault.message, mistakes[i][1]);
    }
    FAILS(fi_credential_parse(&parsed, SPAN("f\0a\0c\0"), &fault), FI_BAD_INPUT);
    CONTAINS(fault.message, "UTF-8");
}

TEST(all_damage_is_counted_but_little_is_reported)
{
    struct fi_credentials list = {0};
    struct fi_damage damage = damage_recorder();

    for (int i = 0; i < 30; i++)
        fi_append(line, sizeof line, "junk\r\n");
    SUCCEEDS(fi_credentials_parse(&list, fi_span_of(line), "file", &damage, &fault));
    ck_assert(damage.count == 30 && strstr(damage_reports, "file:21:") == NULL);
    CONTAINS(damage_reports, "file:20:");
}

TEST(a_label_or_rp_id_is_short_printable_text)
{
    const char *const texts[] = {"", "a\033b", "a\nb", "\xff", repeated('a', FI_RP_ID_MAX + 1)};
    struct fi_credential subject;

    for (size_t i = 0; i < FI_COUNT(texts); i++) {
        FAILS(fi_credential_set_label(&subject, fi_span_of(texts[i]), &fault), FI_BAD_INPUT);
        FAILS(fi_credential_set_rp_id(&subject, fi_span_of(texts[i]), &fault), FI_BAD_INPUT);
    }
}
