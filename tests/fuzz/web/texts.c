/* What a relay streams, and route web's addresses and stored lines. */
#include "common/web/fatigue.h"
#include "common/web/notice_topic.h"
#include "common/web/round.h"
#include "pam_facein/web/courier/mailbox.h"
#include "tests/fuzz/support/fuzz.h"

static struct fi_web_reply_key key;
static size_t delivered;

static void check_line(const char *line)
{
    struct fi_web_answer answer;

    REQUIRE(++delivered <= FI_COURIER_LINES_MAX && is_harmless(line));
    REQUIRE(!fi_web_answer_open(&answer, fi_span_of(line), &key));
}

/* A second connection repeats the stream, and must bring nothing new. */
PARSER('m', mailbox)
{
    static struct mailbox mailbox;

    mailbox = (struct mailbox){.deliver = check_line};
    delivered = 0;
    REQUIRE(fi_web_reply_key_draw(&key));
    if (!mailbox_take(&mailbox, input))
        return;
    const size_t at_first = delivered;
    mailbox_reopen(&mailbox);
    REQUIRE(mailbox_take(&mailbox, input) && delivered == at_first);
}

/* An address goes unescaped into client data, a header and a content security policy. */
static void check_address(bool (*parse)(struct fi_web_address *, struct fi_span, struct fi_fault *),
                          struct fi_span input)
{
    struct fi_web_address address, again;

    if (!explained(parse(&address, input, &fault)))
        return;
    REQUIRE(is_harmless(address.url) && strpbrk(address.url, " \"'\\<>;@?#") == NULL);
    REQUIRE(strncmp(address.url, address.origin, strlen(address.origin)) == 0);
    if (strlen(address.url) < FI_URL_MAX)
        REQUIRE(parse(&again, fi_span_of(address.url), &fault) &&
                strcmp(again.url, address.url) == 0 && strcmp(again.host, address.host) == 0);
}

PARSER('a', addresses)
{
    check_address(fi_page_parse, input);
    check_address(fi_relay_parse, input);
}

PARSER('t', tally)
{
    struct fi_tally tally;

    if (fi_tally_parse(&tally, input))
        REQUIRE(!fi_tally_exhausted(&tally, FI_FATIGUE_USER_STRIKES,
                                    tally.strikes[0] + FI_FATIGUE_WINDOW_MS));
}

PARSER('n', notice_topic)
{
    struct fi_web_topic topic;

    if (fi_notice_topic_parse(&topic, input))
        REQUIRE(strlen(topic.text) == FI_WEB_TOPIC_SIZE - 1 && strchr(topic.text, '/') == NULL &&
                memmem(input.text, input.length, topic.text, strlen(topic.text)) != NULL);
}
