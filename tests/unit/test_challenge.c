/* Building and parsing the challenge line. */
#include "tests/unit/support/forge.h"

static struct fi_challenge parsed;

static bool parse(const uint8_t *bytes, size_t length)
{
    return fi_challenge_parse(&parsed, fi_span_of(line_of(FI_CHALLENGE_MARKER, bytes, length).text),
                              &fault);
}

static size_t encode(uint8_t bytes[static FI_LINE_SIZE], const struct fi_challenge *challenge)
{
    struct line line;

    ck_assert(fi_challenge_format(challenge, line.text));
    return bytes_of_line(bytes, line.text);
}

TEST_ROWS(a_long_action_is_cut_to_fit_and_marked, 2)
{
    struct fi_challenge challenge = forge_new(&fi_eddsa).challenge;
    char user[FI_USER_MAX + 1] = "";
    uint8_t bytes[FI_LINE_SIZE];

    fi_append(user, sizeof user, "%s", repeated('u', row == 0 ? 1 : FI_USER_MAX));
    for (size_t length = 0; length < 300; length++) {
        SUCCEEDS(fi_challenge_describe(&challenge, user, "sudo", repeated('a', length), &fault));
        const size_t size = encode(bytes, &challenge);
        SUCCEEDS(parse(bytes, size));
        ck_assert_int_eq(parsed.action_shortened, strlen(parsed.action) < length);
        ck_assert(!parsed.action_shortened || size == 372 || strlen(parsed.action) == 255);
    }
}

TEST(names_are_never_cut)
{
    FAILS(fi_challenge_describe(&parsed, "", "sudo", "", &fault), FI_UNKNOWN_USER);
    FAILS(fi_challenge_describe(&parsed, repeated('u', 129), "su", "", &fault), FI_UNKNOWN_USER);
    FAILS(fi_challenge_describe(&parsed, "alice", "", "", &fault), FI_BAD_SETTING);
    FAILS(fi_challenge_describe(&parsed, "alice", repeated('s', 65), "", &fault), FI_BAD_SETTING);
}

TEST(parsing_is_strict)
{
    static const uint8_t changes[][2] = {{1, 0}, {1, 3}, {2, 0}, {2, 6}, {3, 4}, {38, 0}};
    struct fi_challenge challenge = forge_new(&fi_eddsa).challenge;
    uint8_t bytes[FI_LINE_SIZE] = {0};
    const size_t length = encode(bytes, &challenge);

    for (size_t cut = 0; cut < length + 3; cut++)
        ck_assert_int_eq(parse(bytes, cut), cut == length);
    for (size_t i = 0; i < FI_COUNT(changes); i++) {
        encode(bytes, &challenge);
        bytes[changes[i][0]] = changes[i][1];
        FAILS(parse(bytes, length), FI_MALFORMED);
    }
    challenge.user[0] = '\0';
    FAILS(parse(bytes, encode(bytes, &challenge)), FI_MALFORMED);
    challenge.user[0] = 'a';
    challenge.service[0] = '\0';
    FAILS(parse(bytes, encode(bytes, &challenge)), FI_MALFORMED);
}

TEST(another_version_names_the_side_to_upgrade)
{
    struct fi_proof proof;

    FAILS(fi_challenge_parse(&parsed, SPAN("FACEIN-C:Ag"), &fault), FI_UPGRADE_CLIENT);
    FAILS(fi_challenge_parse(&parsed, SPAN("FACEIN-C:AA"), &fault), FI_UPGRADE_SERVER);
    FAILS(fi_proof_parse(&proof, SPAN("FACEIN-P:Ag"), &fault), FI_UPGRADE_SERVER);
    FAILS(fi_proof_parse(&proof, SPAN("FACEIN-P:AA"), &fault), FI_UPGRADE_CLIENT);
}

TEST(a_binding_has_0_or_32_bytes)
{
    for (uint8_t length = 0; length < 40; length++) {
        const uint8_t bytes[41] = {length};
        struct fi_reader reader = fi_reader_over(bytes, 1U + length);
        struct fi_binding binding;

        fi_binding_read(&reader, &binding);
        ck_assert_int_eq(fi_read_done(&reader), length == 0 || length == 32);
    }
}

TEST(only_a_whole_marked_line_is_read)
{
    struct forge forge = forge_new(&fi_eddsa);
    struct fi_proof proof;

    FAILS(fi_challenge_parse(&parsed, SPAN("FACEIN-P:Ag"), &fault), FI_MALFORMED);
    FAILS(fi_proof_parse(&proof, SPAN("FACEIN-C:Ag"), &fault), FI_MALFORMED);
    memset(forge.proof.r.bytes, 0xff, sizeof forge.proof.r.bytes);
    struct line line = forge_line(&forge);
    SUCCEEDS(fi_proof_parse(&proof, fi_span_of(line.text), &fault));
    *strstr(line.text, "__") = '\xff';
    FAILS(fi_proof_parse(&proof, fi_span_of(line.text), &fault), FI_MALFORMED);
}
