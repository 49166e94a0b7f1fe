/* A phone's reply: no bytes admit by themselves, and a sound proof admits by the rules alone. */
#include <fnmatch.h>

#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/phone.h"

static struct approval approval;

/* The input is the options and the reply. It is given the passkey's id, to reach the algebra. */
PARSER('r', reply)
{
    struct fi_reader script = as_reader(input);
    const uint8_t options = fi_read_u8(&script);
    struct fi_web_reply reply;

    fi_span_take(&input, 1);
    approval_prepare(&approval);
    approval.verifier.challenge.code_required = options & 1;
    approval.verifier.challenge.purpose = options & 2 ? FI_PURPOSE_ENROLMENT : FI_PURPOSE_LOGIN;
    if (fi_web_reply_parse(&reply, as_bytes(input), &approval.verifier.challenge, &fault)) {
        approval.enrolled[0].id = reply.proof.candidates[options >> 7].key_id;
        approval.typed_code = reply.code;
    }
    REQUIRE(fi_verifier_begin(&approval.verifier, &fault));
    REQUIRE(!explained(approval_finish(&approval, as_bytes(input))));
}

static bool matches(const char *pattern, const char *text)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

static bool is_top_level(const char *tail)
{
    return matches("?(,\"crossOrigin\":false)?(,*)}", tail) && !matches("*\\\\u*", tail) &&
           !matches("*\"@(type|challenge|origin|topOrigin)\"*", tail) &&
           !matches("??*\"crossOrigin\"*", tail) &&
           (!matches(",\"crossOrigin\"*", tail) || matches(",\"crossOrigin\":false?(,*)}", tail));
}

enum {
    CODE_REQUIRED = 0x01,
    ESCAPED = 0x02,
    OUT_OF_ORDER = 0x04,
    OTHER_IS_ENROLLED = 0x08,
    OTHER_PAGE = 0x10,
    NO_PASSKEY = 0x20,
    OTHER_ROUTE = 0x40,
};

/* The input is the switches, version, flags, form, other id, the two codes, and the tail. */
PARSER('s', sound_proof)
{
    struct phone *const phone = &approval.phone;
    struct fi_reader script = as_reader(input);
    char sent[8], typed[8], tail[FI_WEB_TAIL_MAX + 1];

    approval_prepare(&approval);
    const uint8_t switches = fi_read_u8(&script);
    phone->version = fi_read_u8(&script);
    phone->flags = fi_read_u8(&script);
    phone->form = fi_read_u8(&script);
    phone->other_id.bytes[0] = fi_read_u8(&script);
    fi_read_text(&script, FI_PREFIX_8, sent, sizeof sent);
    fi_read_text(&script, FI_PREFIX_8, typed, sizeof typed);
    fi_read_text(&script, FI_PREFIX_8, tail, sizeof tail);
    if (script.failed)
        return;
    phone->code = sent;
    phone->tail = tail;
    phone->origin = switches & ESCAPED ? "https:\\/\\/" PHONE_HOST : PHONE_ORIGIN;
    phone->out_of_order = switches & OUT_OF_ORDER;
    approval.typed_code = typed;
    approval.verifier.challenge.code_required = switches & CODE_REQUIRED;
    if (switches & OTHER_IS_ENROLLED)
        approval.enrolled[1].id = phone->other_id;
    if (switches & OTHER_PAGE)
        approval.verifier.origin = PHONE_ORIGIN ":8443";
    if (switches & NO_PASSKEY)
        approval.enrolled[0].origin[0] = '\0';
    if (switches & OTHER_ROUTE)
        approval.verifier.challenge.route = FI_ROUTE_WINDOW;

    const bool is_second = memcmp(&phone->other_id, &approval.enrolled[0].id, FI_KEY_ID_SIZE) < 0;
    const bool due =
        (switches & (OUT_OF_ORDER | OTHER_PAGE | NO_PASSKEY | OTHER_ROUTE)) == 0 &&
        !(is_second && (switches & OTHER_IS_ENROLLED)) && phone->version == 2 &&
        phone->form == (switches & ESCAPED ? 1 : 0) && (phone->flags & 0xc5) == 0x05 &&
        (phone->flags & 0x18) != 0x10 && strcmp(sent, typed) == 0 &&
        matches(switches & CODE_REQUIRED ? "[0-9][0-9][0-9][0-9][0-9][0-9]" : "", sent) &&
        is_top_level(tail);
    REQUIRE(explained(approval_run(&approval)) == due);
}
