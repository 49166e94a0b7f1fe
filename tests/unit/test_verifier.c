/* Each of the verifier's rules, by a sound proof that only that rule stops. */
#include "common/base/clock.h"
#include "tests/unit/support/login.h"

static const enum fi_route routes[] = {FI_ROUTE_LOCAL, FI_ROUTE_AGENT,     FI_ROUTE_SSH,
                                       FI_ROUTE_PASTE, FI_ROUTE_SSH_AGENT, FI_ROUTE_WINDOW};
#define ROUTES FI_COUNT(routes)

static struct login login;
static struct fi_credential *const enrolled = &login.enrolled[1];

static void prepare(int suite, enum fi_route route)
{
    const struct forge forge = forge_new(suites[suite]);

    login_prepare(&login, &forge, route);
}

TEST_ROWS(the_real_prover_is_admitted_once, (size_t)SUITES *ROUTES)
{
    prepare(row % SUITES, routes[row / SUITES]);
    login_begin(&login);
    forge_sign(&login.forge);
    ck_assert(forge_prove_honestly(&login.forge));
    SUCCEEDS(login_finish(&login));
    ck_assert_ptr_eq(login.verifier.credential, enrolled);
    ck_assert_int_eq(login.verifier.flags, VERIFIED);
    FAILS(login_finish(&login), FI_NONCE_SPENT);
    SUCCEEDS(fi_verifier_begin(&login.verifier, &fault));
    FAILS(login_finish(&login), FI_BAD_PROOF);
}

TEST_ROWS(a_wrong_answer_spends_the_nonce, SUITES)
{
    prepare(row, FI_ROUTE_LOCAL);
    login_begin(&login);
    forge_prove(&login.forge);
    FAILS(fi_verifier_finish(&login.verifier, SPAN(""), &fault), FI_MALFORMED);
    FAILS(login_finish(&login), FI_NONCE_SPENT);
}

TEST_ROWS(nothing_is_admitted_before_a_nonce_is_drawn, SUITES)
{
    prepare(row, FI_ROUTE_LOCAL);
    forge_prove(&login.forge);
    FAILS(login_finish(&login), FI_NONCE_SPENT);
}

TEST_ROWS(a_late_answer_is_refused_and_spends_the_nonce, SUITES)
{
    prepare(row, FI_ROUTE_LOCAL);
    login.verifier.deadline = fi_deadline_in(0);
    FAILS(login_run(&login), FI_LATE);
    login.verifier.deadline = fi_deadline_in(60000);
    FAILS(login_finish(&login), FI_NONCE_SPENT);
}

TEST(a_new_round_forgets_the_last_answer)
{
    prepare(0, FI_ROUTE_LOCAL);
    SUCCEEDS(login_run(&login));
    login_begin(&login);
    FAILS(fi_verifier_finish(&login.verifier, SPAN("junk"), &fault), FI_MALFORMED);
    ck_assert_ptr_null(login.verifier.credential);
    ck_assert_int_eq(login.verifier.flags, 0);
}

TEST_ROWS(a_proof_cannot_be_moved, SUITES)
{
    for (int change = 0; change < 9; change++) {
        struct fi_challenge *const other = &login.forge.challenge;

        prepare(row, FI_ROUTE_AGENT);
        login_begin(&login);
        other->user[0] ^= change == 0;
        other->service[0] ^= change == 1;
        other->host[0] ^= change == 2;
        other->action[0] ^= change == 3;
        other->route = change == 4 ? FI_ROUTE_SSH : other->route;
        other->purpose = change == 5 ? FI_PURPOSE_ENROLMENT : other->purpose;
        other->verification_required = change != 6;
        login.forge.signer.credential.rp_id[0] ^= change == 7;
        forge_prove(&login.forge);
        if (change == 8)
            memcpy(login.forge.proof.binding.fingerprint, login.host_keys.fingerprints[0],
                   FI_BINDING_SIZE);
        FAILS(login_finish(&login), FI_BAD_PROOF);
    }
}

TEST_ROWS(only_the_users_live_credentials_count, SUITES)
{
    prepare(row, FI_ROUTE_LOCAL);
    enrolled->expires = 99991231;
    SUCCEEDS(login_run(&login));
    enrolled->expires = fi_date_today();
    FAILS(login_run(&login), FI_UNKNOWN_KEY);
    enrolled->expires = 0;
    enrolled->revoked = true;
    FAILS(login_run(&login), FI_UNKNOWN_KEY);
    enrolled->revoked = false;
    login.credentials.count = 1;
    FAILS(login_run(&login), FI_UNKNOWN_KEY);
    login.forge.proof.key_id = login.enrolled[0].id;
    FAILS(login_run(&login), FI_BAD_PROOF);
}

TEST_ROWS(each_kind_of_credential_counts_on_its_own_routes, SUITES)
{
    static const struct {
        const char *rp_id;
        size_t handle_length;
        bool resident;
        bool counts[ROUTES]; /* local, agent, ssh, paste, ssh-agent, window */
    } kinds[] = {
        {FI_RP_ID, 48, false, {1, 1, 1, 1, 0, 1}}, {FI_RP_ID, 0, true, {1, 1, 1, 1, 0, 1}},
        {FI_RP_ID, 0, false, {0, 0, 0, 0, 0, 0}},  {"ssh:", 48, false, {1, 0, 0, 0, 1, 1}},
        {"ssh:work", 0, true, {1, 0, 0, 0, 1, 1}}, {"ssh:", 0, false, {0, 0, 0, 0, 1, 0}},
    };

    for (size_t i = 0; i < FI_COUNT(kinds) * ROUTES; i++) {
        const size_t kind = i / ROUTES;
        prepare(row, routes[i % ROUTES]);
        SUCCEEDS(fi_credential_set_rp_id(enrolled, fi_span_of(kinds[kind].rp_id), &fault));
        enrolled->handle_length = kinds[kind].handle_length;
        enrolled->resident = kinds[kind].resident;
        login.forge.signer.credential = *enrolled;
        if (kinds[kind].counts[i % ROUTES])
            SUCCEEDS(login_run(&login));
        else
            FAILS(login_run(&login), FI_UNKNOWN_KEY);
    }
}

TEST_ROWS(a_binding_comes_with_bound_routes_only, (size_t)SUITES *ROUTES)
{
    prepare(row % SUITES, routes[row / SUITES]);
    login.forge.proof.binding.present = !login.forge.proof.binding.present;
    FAILS(login_run(&login), FI_WRONG_HOST);
}

TEST_ROWS(a_binding_must_be_one_of_this_hosts_keys, (size_t)SUITES * 2)
{
    prepare(row % SUITES, row < SUITES ? FI_ROUTE_AGENT : FI_ROUTE_SSH);
    login.forge.proof.binding.fingerprint[FI_BINDING_SIZE - 1] ^= 1;
    FAILS(login_run(&login), FI_WRONG_HOST);
    login.forge.proof.binding.fingerprint[FI_BINDING_SIZE - 1] ^= 1;
    SUCCEEDS(login_run(&login));
    login.host_keys.count = 1;
    FAILS(login_run(&login), FI_WRONG_HOST);
    login.verifier.host_keys = NULL;
    FAILS(login_run(&login), FI_WRONG_HOST);
}

TEST_ROWS(flags_and_policies_give_the_same_verdicts_on_every_route, (size_t)SUITES *ROUTES)
{
    static const struct {
        uint8_t flags;
        enum fi_reason touch_only, must_verify;
    } matrix[] = {
        {0x00, FI_NO_PRESENCE, FI_NO_PRESENCE},  {0x04, FI_NO_PRESENCE, FI_NO_PRESENCE},
        {0x3e, FI_NO_PRESENCE, FI_NO_PRESENCE},  {0x01, FI_VERIFIED, FI_NO_VERIFICATION},
        {0x3b, FI_VERIFIED, FI_NO_VERIFICATION}, {0x05, FI_VERIFIED, FI_VERIFIED},
        {0x1d, FI_VERIFIED, FI_VERIFIED},        {0x45, FI_BAD_FLAGS, FI_BAD_FLAGS},
        {0x85, FI_BAD_FLAGS, FI_BAD_FLAGS},
    };

    prepare(row % SUITES, routes[row / SUITES]);
    for (size_t i = 0; i < FI_COUNT(matrix); i++) {
        for (int policy = 0; policy < 4; policy++) {
            login.verifier.challenge.verification_required = policy & 1;
            enrolled->always_verify = policy & 2;
            login.forge.proof.flags = matrix[i].flags;
            ck_assert_int_eq(login_run(&login) ? FI_VERIFIED : fault.reason,
                             policy == 0 ? matrix[i].touch_only : matrix[i].must_verify);
        }
    }
}

/* Each answer goes to a copy of the verifier, whose nonce is still unspent. */
static bool admits(const char *line, size_t length)
{
    struct fi_verifier copy = login.verifier;
    return fi_verifier_finish(&copy, (struct fi_span){line, length}, &fault);
}

TEST_ROWS(no_bit_of_the_proof_line_can_change, SUITES)
{
    prepare(row, FI_ROUTE_SSH);
    login.verifier.challenge.verification_required = false;
    login_begin(&login);
    forge_prove(&login.forge);
    struct line line = forge_line(&login.forge);
    const size_t length = strlen(line.text);

    for (size_t bit = 0; bit < 8 * length; bit++) {
        flip_bit(line.text, bit);
        ck_assert_msg(!admits(line.text, length), "bit %zu", bit);
        flip_bit(line.text, bit);
    }
    SUCCEEDS(admits(line.text, length));
}

TEST_ROWS(no_bit_or_length_of_the_proof_can_change, SUITES)
{
    uint8_t bytes[FI_LINE_SIZE] = {0};

    prepare(row, FI_ROUTE_LOCAL);
    login_begin(&login);
    forge_prove(&login.forge);
    const size_t length = bytes_of_line(bytes, forge_line(&login.forge).text);

    for (size_t bit = 0; bit < 8 * length; bit++) {
        flip_bit(bytes, bit);
        const struct line line = line_of(FI_PROOF_MARKER, bytes, length);
        ck_assert_msg(!admits(line.text, strlen(line.text)), "bit %zu", bit);
        flip_bit(bytes, bit);
    }
    for (size_t cut = 0; cut < length + 4; cut++) {
        const struct line line = line_of(FI_PROOF_MARKER, bytes, cut);
        ck_assert_int_eq(admits(line.text, strlen(line.text)), cut == length);
    }
}

TEST(every_byte_of_the_nonce_is_fresh)
{
    uint8_t seen[FI_NONCE_SIZE] = {0};

    prepare(0, FI_ROUTE_LOCAL);
    memset(login.verifier.challenge.nonce, 0, FI_NONCE_SIZE);
    for (int round = 0; round < 16; round++) {
        login_begin(&login);
        for (size_t i = 0; i < FI_NONCE_SIZE; i++)
            seen[i] |= login.verifier.challenge.nonce[i];
    }
    ck_assert_ptr_null(memchr(seen, 0, sizeof seen));
}
