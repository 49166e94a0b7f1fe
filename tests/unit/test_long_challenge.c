/* The challenge of the routes that show the whole command. */
#include "tests/unit/support/forge.h"

#define HEAD 68 /* the four bytes, the nonce and the reply key */
#define TAIL                                                                                       \
    "\5alice\4sudo\2pc\12/dev/pts/3\4pipe\0\0\0\4/tmp\4sudo\0\0\0\12"                              \
    "echo\0\0a b\0"

static struct fi_challenge parsed;
static uint8_t bytes[FI_LONG_CHALLENGE_MAX + 1];

static struct fi_challenge example(void)
{
    struct fi_challenge challenge = {
        .purpose = FI_PURPOSE_LOGIN,
        .route = FI_ROUTE_WEB,
        .verification_required = true,
        .code_required = true,
        .user = "alice",
        .service = "sudo",
        .host = "pc",
        .command = {"/dev/pts/3", FI_INPUT_PIPE, "/tmp", "sudo", "echo\0\0a b", 10},
    };

    memset(challenge.nonce, 'n', sizeof challenge.nonce);
    memset(challenge.reply_key, 'k', sizeof challenge.reply_key);
    return challenge;
}

static size_t encode(const struct fi_challenge *challenge)
{
    struct fi_writer writer = fi_writer_over(bytes, sizeof bytes);

    fi_challenge_write(&writer, challenge);
    ck_assert(!writer.failed);
    return writer.length;
}

static bool parse(size_t length)
{
    return fi_long_challenge_read(&parsed, (struct fi_bytes){bytes, length}, &fault);
}

TEST(the_bytes_are_those_of_the_manual)
{
    const struct fi_challenge challenge = example();
    const size_t length = encode(&challenge);

    ck_assert_uint_eq(length, HEAD + sizeof TAIL - 1);
    ck_assert_mem_eq(bytes, "\2\1\6\5", 4);
    ck_assert_mem_eq(bytes + 4, repeated('n', 32), 32);
    ck_assert_mem_eq(bytes + 36, repeated('k', 32), 32);
    ck_assert_mem_eq(bytes + HEAD, TAIL, sizeof TAIL - 1);
}

TEST(whatever_is_accepted_is_signed_as_it_came)
{
    const struct fi_challenge challenge = example();
    const struct fi_binding none = {0};
    const size_t length = encode(&challenge);
    struct fi_message original;
    struct fi_message changed;
    uint8_t sent[sizeof bytes];
    size_t accepted = 0;

    ck_assert(fi_message_build(&original, &challenge, &none));
    for (size_t bit = 0; bit < 8 * length; bit++) {
        encode(&challenge);
        flip_bit(bytes, bit);
        memcpy(sent, bytes, length);
        if (!parse(length))
            continue;
        accepted++;
        ck_assert_uint_eq(encode(&parsed), length);
        ck_assert_mem_eq(bytes, sent, length);
        ck_assert(fi_message_build(&changed, &parsed, &none));
        ck_assert_mem_ne(changed.bytes, original.bytes, FI_MESSAGE_SIZE);
    }
    ck_assert_uint_gt(accepted, 512);
}

TEST(a_long_challenge_is_read_strictly)
{
    static const uint8_t changes[][2] = {{0, 1}, {0, 3}, {1, 3},           {2, 1},
                                         {2, 8}, {3, 2}, {HEAD + 26, 'P'}, {HEAD + 56, 'x'}};
    const struct fi_challenge challenge = example();
    const size_t length = encode(&challenge);

    for (size_t cut = 0; cut < length + 3; cut++)
        ck_assert_int_eq(parse(cut), cut == length);
    for (size_t i = 0; i < FI_COUNT(changes); i++) {
        encode(&challenge);
        bytes[changes[i][0]] = changes[i][1];
        FAILS(parse(length), FI_MALFORMED);
    }
}

TEST(one_byte_too_many_is_refused_and_nothing_is_a_line)
{
    struct fi_challenge challenge = example();
    struct line line;

    ck_assert(!fi_challenge_format(&challenge, line.text));
    challenge.command.arguments_length += 3055 - encode(&challenge);
    SUCCEEDS(fi_challenge_fits(&challenge, &fault));
    SUCCEEDS(parse(encode(&challenge)));
    challenge.command.arguments_length++;
    FAILS(fi_challenge_fits(&challenge, &fault), FI_TOO_LONG);
    FAILS(parse(encode(&challenge)), FI_MALFORMED);
}
