/* Each of the verifier's rules for route web, by a sound proof that only that rule stops. */
#include "common/base/clock.h"
#include "tests/unit/support/login.h"
#include "tests/unit/support/phone.h"

#define ESCAPED_ORIGIN "https:\\/\\/" PHONE_HOST

static struct approval approval;
static struct phone *const phone = &approval.phone;
static struct fi_verifier *const verifier = &approval.verifier;
static struct fi_credential *const enrolled = &approval.enrolled[0];

static struct fi_web_answer begin_and_reply(void)
{
    SUCCEEDS(fi_verifier_begin(verifier, &fault));
    return phone_reply(phone, &verifier->challenge);
}

static bool finish(const struct fi_web_answer *reply)
{
    return approval_finish(&approval, fi_web_answer_bytes(reply));
}

TEST(a_passkey_is_admitted_once_and_in_time)
{
    approval_prepare(&approval);
    const struct fi_web_answer reply = begin_and_reply();

    SUCCEEDS(finish(&reply));
    ck_assert(verifier->credential == enrolled && verifier->flags == SYNCED);
    FAILS(finish(&reply), FI_NONCE_SPENT);
    SUCCEEDS(fi_verifier_begin(verifier, &fault));
    FAILS(finish(&reply), FI_BAD_PROOF);
    verifier->deadline = fi_deadline_in(0);
    FAILS(approval_run(&approval), FI_LATE);
}

TEST(a_refusal_spends_the_nonce)
{
    approval_prepare(&approval);
    const struct fi_web_answer reply = begin_and_reply();

    FAILS(finish(&(struct fi_web_answer){.length = 1}), FI_REFUSED);
    FAILS(finish(&reply), FI_NONCE_SPENT);
}

TEST(a_passkeys_proof_cannot_be_moved)
{
    for (int change = 0; change < 9; change++) {
        approval_prepare(&approval);
        SUCCEEDS(fi_verifier_begin(verifier, &fault));
        struct fi_challenge other = verifier->challenge;

        other.user[0] ^= change == 0;
        other.host[0] ^= change == 1;
        other.reply_key[0] ^= change == 2;
        other.command.arguments[0] ^= change == 3;
        other.route = change == 4 ? FI_ROUTE_WINDOW : other.route;
        other.code_required = change == 5;
        phone->signer.credential.rp_id[0] ^= change == 6;
        phone->type = change == 7 ? "webauthn.create" : phone->type;
        phone->tag = change == 8 ? "facein-proof-v1" : phone->tag;
        const struct fi_web_answer reply = phone_reply(phone, &other);
        FAILS(finish(&reply), FI_BAD_PROOF);
    }
}

TEST(a_passkey_counts_on_no_other_route)
{
    static struct login login;

    for (enum fi_route route = FI_ROUTE_LOCAL; route < FI_ROUTE_END; route++) {
        const struct forge forge = forge_new(&fi_es256);

        if (route == FI_ROUTE_WEB)
            continue;
        login_prepare(&login, &forge, route);
        SUCCEEDS(login_run(&login));
        strcpy(login.enrolled[1].origin, PHONE_ORIGIN);
        FAILS(login_run(&login), FI_UNKNOWN_KEY);
    }
}

TEST(only_a_live_passkey_counts_on_route_web)
{
    approval_prepare(&approval);
    enrolled->revoked = true;
    FAILS(approval_run(&approval), FI_UNKNOWN_KEY);
    enrolled->revoked = false;
    enrolled->expires = fi_date_today();
    FAILS(approval_run(&approval), FI_UNKNOWN_KEY);
    enrolled->expires = 0;
    SUCCEEDS(approval_run(&approval));
    enrolled->origin[0] = '\0';
    FAILS(approval_run(&approval), FI_UNKNOWN_KEY);
}

/* Else a proof that skips the rules for client data, or one that skips the binding, would do. */
TEST(each_kind_of_proof_keeps_to_its_routes)
{
    static struct login login;
    struct forge forge = forge_new(&fi_es256);

    strcpy(forge.signer.credential.origin, PHONE_ORIGIN);
    login_prepare(&login, &forge, FI_ROUTE_WEB);
    FAILS(login_run(&login), FI_WRONG_ROUTE);
    approval_prepare(&approval);
    verifier->challenge.route = FI_ROUTE_AGENT;
    enrolled->origin[0] = '\0';
    FAILS(approval_run(&approval), FI_WRONG_ROUTE);
}

TEST(the_origin_is_the_lines_and_the_pages)
{
    static const char *const others[] = {PHONE_ORIGIN ":8443", "https://evil." PHONE_HOST,
                                         "http://" PHONE_HOST, PHONE_ORIGIN ".evil.example",
                                         ESCAPED_ORIGIN};

    approval_prepare(&approval);
    for (size_t i = 0; i < FI_COUNT(others); i++) {
        phone->origin = others[i];
        FAILS(approval_run(&approval), FI_BAD_PROOF);
    }
    phone->origin = ESCAPED_ORIGIN;
    phone->form = 1;
    SUCCEEDS(approval_run(&approval));
    verifier->origin = PHONE_ORIGIN ":8443";
    FAILS(approval_run(&approval), FI_UNKNOWN_KEY);
    verifier->origin = NULL;
    FAILS(approval_run(&approval), FI_UNKNOWN_KEY);
}

TEST(client_data_from_a_frame_is_refused)
{
    static const char *const of_browsers[] = {
        "}",
        ",\"crossOrigin\":false}",
        ",\"androidPackageName\":\"com.android.chrome\"}",
        ",\"crossOrigin\":false,\"other_keys_can_be_added_here\":\"do not compare clientDataJSON "
        "against a template. See https://goo.gl/yabPex\"}",
    };
    static const char *const refused[] = {
        ",\"crossOrigin\":true}",
        ",\"crossOrigin\":false,\"crossOrigin\":true}",
        ",\"crossOrigin\":false,\"topOrigin\":\"https://evil.example\"}",
        ",\"topOrigin\":\"https://evil.example\"}",
        ",\"a\":1,\"crossOrigin\":false}",
        ",\"crossOrigin\":falsehood}",
        ",\"crossOrigin\":false",
        ",\"a\":1",
        "}}",
        "",
    };

    approval_prepare(&approval);
    for (size_t i = 0; i < FI_COUNT(of_browsers); i++) {
        phone->tail = of_browsers[i];
        SUCCEEDS(approval_run(&approval));
    }
    for (size_t i = 0; i < FI_COUNT(refused); i++) {
        phone->tail = refused[i];
        FAILS(approval_run(&approval), FI_BAD_CLIENT_DATA);
    }
}

/* A client that pastes another site's challenge into its JSON unescaped would write the last. */
TEST(client_data_that_could_be_read_two_ways_is_refused)
{
    static const char *const refused[] = {
        ",\"type\":\"payment.get\"}",
        ",\"crossOrigin\":false,\"challenge\":\"AAAA\"}",
        ",\"cross\\u004frigin\":true}",
        ",\"a\":\"\",\"origin\":\"https://evil." PHONE_HOST "\"}",
    };

    approval_prepare(&approval);
    phone->tail = ",\"prototype\":\"https:\\/\\/origin\"}";
    SUCCEEDS(approval_run(&approval));
    for (size_t i = 0; i < FI_COUNT(refused); i++) {
        phone->tail = refused[i];
        FAILS(approval_run(&approval), FI_BAD_CLIENT_DATA);
    }
}

TEST(the_longest_origin_and_tail_fit_an_enrolment)
{
    char origin[FI_URL_MAX + 3] = "";
    char tail[FI_WEB_TAIL_MAX + 1] = "";
    const char *const host = repeated('a', FI_URL_MAX - strlen("https://"));

    approval_prepare(&approval);
    enrolled->origin[0] = '\0';
    ck_assert(fi_append(enrolled->origin, sizeof enrolled->origin, "https://%s", host) &&
              fi_append(origin, sizeof origin, "https:\\/\\/%s", host));
    ck_assert(fi_append(tail, sizeof tail, ",%s}", repeated(' ', FI_WEB_TAIL_MAX - 2)));
    verifier->origin = enrolled->origin;
    verifier->challenge.purpose = FI_PURPOSE_ENROLMENT;
    verifier->challenge.code_required = true;
    phone->origin = origin;
    phone->form = 1;
    phone->tail = tail;
    phone->code = approval.typed_code = "000123";
    const struct fi_web_answer reply = begin_and_reply();
    ck_assert_uint_eq(reply.length, FI_WEB_REPLY_MAX);
    SUCCEEDS(finish(&reply));
}

TEST(a_passkey_must_verify_whatever_the_policy)
{
    static const struct {
        uint8_t flags;
        enum fi_reason verdict;
    } matrix[] = {
        {0x05, FI_VERIFIED},        {0x0d, FI_VERIFIED},    {0x1d, FI_VERIFIED},
        {0x1c, FI_NO_PRESENCE},     {0x04, FI_NO_PRESENCE}, {0x01, FI_NO_VERIFICATION},
        {0x19, FI_NO_VERIFICATION}, {0x15, FI_BAD_FLAGS},   {0x5d, FI_BAD_FLAGS},
        {0x9d, FI_BAD_FLAGS},
    };

    approval_prepare(&approval);
    for (size_t i = 0; i < 2 * FI_COUNT(matrix); i++) {
        verifier->challenge.verification_required = i % 2;
        phone->flags = matrix[i / 2].flags;
        ck_assert_int_eq(approval_run(&approval) ? FI_VERIFIED : fault.reason,
                         matrix[i / 2].verdict);
    }
}

TEST(only_the_first_candidate_that_counts_is_checked)
{
    for (int round = 0; round < 8; round++) {
        approval_prepare(&approval);
        memset(&phone->other_id, round % 2 == 0 ? 0x00 : 0xff, sizeof phone->other_id);
        SUCCEEDS(approval_run(&approval));
        approval.enrolled[1].id = phone->other_id;
        if (round % 2 == 0)
            FAILS(approval_run(&approval), FI_BAD_PROOF);
        else
            SUCCEEDS(approval_run(&approval));
    }
    approval.credentials.count = 0;
    FAILS(approval_run(&approval), FI_UNKNOWN_KEY);
}

TEST(a_reply_has_one_spelling)
{
    for (int change = 0; change < 5; change++) {
        approval_prepare(&approval);
        phone->version = change == 0 ? 1 : phone->version;
        phone->form = change == 1 ? 2 : phone->form;
        phone->out_of_order = change == 2;
        phone->other_id = change == 3 ? enrolled->id : phone->other_id;
        struct fi_web_answer reply = begin_and_reply();
        if (change == 4)
            reply.bytes[reply.length++] = 0;
        FAILS(finish(&reply), FI_MALFORMED);
    }
}

TEST(the_code_is_six_digits_that_the_person_typed)
{
    static const struct {
        const char *sent, *typed;
        bool required;
        enum fi_reason verdict;
    } cases[] = {
        {"271828", "271828", true, FI_VERIFIED},    {"271828", "271829", true, FI_WRONG_CODE},
        {"271828", "2718280", true, FI_WRONG_CODE}, {"271828", "27182", true, FI_WRONG_CODE},
        {"271828", "", true, FI_WRONG_CODE},        {"", "", true, FI_MALFORMED},
        {"27182", "27182", true, FI_MALFORMED},     {"yes123", "yes123", true, FI_MALFORMED},
        {"yes", "yes", false, FI_MALFORMED},        {"271828", "271828", false, FI_MALFORMED},
    };

    approval_prepare(&approval);
    for (size_t i = 0; i < FI_COUNT(cases); i++) {
        verifier->challenge.code_required = cases[i].required;
        phone->code = cases[i].sent;
        approval.typed_code = cases[i].typed;
        ck_assert_int_eq(approval_run(&approval) ? FI_VERIFIED : fault.reason, cases[i].verdict);
    }
}

/* The second candidate is not the passkey's, and only its place in the order is checked. */
TEST(no_bit_or_length_of_a_passkeys_proof_can_change)
{
    const size_t second = 1 + 6 + 32 + sizeof(struct fi_web_candidate);

    approval_prepare(&approval);
    memset(&phone->other_id, 0xff, sizeof phone->other_id);
    struct fi_web_answer reply = begin_and_reply();
    const struct fi_verifier unspent = *verifier;

    for (size_t bit = 0; bit < 8 * reply.length; bit++) {
        if (bit / 8 >= second && bit / 8 < second + sizeof(struct fi_web_candidate))
            continue;
        flip_bit(reply.bytes, bit);
        *verifier = unspent;
        ck_assert_msg(!finish(&reply), "bit %zu", bit);
        flip_bit(reply.bytes, bit);
    }
    for (size_t cut = 0; cut <= reply.length; cut++) {
        *verifier = unspent;
        ck_assert_int_eq(approval_finish(&approval, (struct fi_bytes){reply.bytes, cut}),
                         cut == reply.length);
    }
}

ROOT_TEST(only_a_synced_passkey_may_repeat_its_counter)
{
    files_reset();
    approval_prepare(&approval);
    verifier->state_directory = SCRATCH;
    verifier->read_only = false;
    phone->flags = VERIFIED;
    phone->counter = 1000;
    phone->tag = "spoilt";
    FAILS(approval_run(&approval), FI_BAD_PROOF);
    phone->tag = phone_new().tag;
    phone->counter = 7;
    SUCCEEDS(approval_run(&approval));
    FAILS(approval_run(&approval), FI_COUNTER_ROLLBACK);
    phone->flags = VERIFIED | FI_FLAG_BACKUP_ELIGIBLE;
    SUCCEEDS(approval_run(&approval));
    phone->flags = VERIFIED;
    FAILS(approval_run(&approval), FI_COUNTER_ROLLBACK);
    ck_assert(!verifier->state_failed);
}
