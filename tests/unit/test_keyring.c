/* Proofs that carry a key's extension data, and the seals that its secret opens. */
#include "common/registry/keyring_edit.h"
#include "tests/unit/support/login.h"

#define FIXTURE CHECKOUT "/tests/fixtures/v1/keyring"

static struct login login;

static void prepare(int suite, enum fi_route route, size_t length)
{
    const struct forge forge = forge_new(suites[suite]);

    login_prepare(&login, &forge, route);
    login.verifier.asked_for_secret = true;
    login.forge.proof.flags |= FI_FLAG_EXTENSIONS;
    login.forge.proof.extensions_length = length;
    seeded_fill(login.forge.proof.extensions, length);
}

TEST_ROWS(extension_data_is_proved_at_every_length, SUITES)
{
    for (size_t length = 1; length <= FI_EXTENSIONS_MAX; length += 47) {
        prepare(row, FI_ROUTE_LOCAL, length);
        SUCCEEDS(login_run(&login));
        login_begin(&login);
        forge_sign(&login.forge);
        ck_assert(forge_prove_honestly(&login.forge));
        SUCCEEDS(login_finish(&login));
    }
}

TEST(extension_data_counts_only_if_asked_for)
{
    prepare(0, FI_ROUTE_LOCAL, FI_EXTENSIONS_MAX);
    login.verifier.asked_for_secret = false;
    FAILS(login_run(&login), FI_BAD_FLAGS);
}

TEST(extension_data_counts_only_on_route_local)
{
    static const enum fi_route others[] = {FI_ROUTE_AGENT, FI_ROUTE_SSH, FI_ROUTE_PASTE,
                                           FI_ROUTE_SSH_AGENT, FI_ROUTE_WINDOW};

    for (size_t i = 0; i < FI_COUNT(others); i++) {
        prepare(0, others[i], FI_EXTENSIONS_MAX);
        FAILS(login_run(&login), FI_BAD_FLAGS);
    }
}

TEST_ROWS(extension_data_cannot_be_changed, SUITES)
{
    prepare(row, FI_ROUTE_LOCAL, FI_EXTENSIONS_MAX);
    login_begin(&login);
    forge_prove(&login.forge);
    flip_bit(login.forge.proof.extensions, seeded_below(8 * FI_EXTENSIONS_MAX));
    FAILS(login_finish(&login), FI_BAD_PROOF);
}

TEST(extension_data_needs_its_flag_and_has_a_limit)
{
    uint8_t bytes[FI_LINE_SIZE] = {0};
    struct fi_proof proof;

    prepare(0, FI_ROUTE_LOCAL, FI_EXTENSIONS_MAX);
    const size_t length = bytes_of_line(bytes, forge_line(&login.forge).text);
    const struct line longer = line_of(FI_PROOF_MARKER, bytes, length + 1);
    FAILS(fi_proof_parse(&proof, fi_span_of(longer.text), &fault), FI_MALFORMED);
    login.forge.proof.flags = VERIFIED;
    FAILS(login_run(&login), FI_MALFORMED);
}

static struct fi_keyring_secret secret_of(uint8_t byte)
{
    struct fi_keyring_secret secret;

    memset(secret.bytes, byte, sizeof secret.bytes);
    return secret;
}

TEST(the_seals_of_format_version_1_open_whole)
{
    const struct fi_keyring_secret first = secret_of(1), second = secret_of(2);
    struct fi_keyring_password password;
    struct fi_keyring keyring;
    char text[FI_KEYRING_FILE_MAX];

    SUCCEEDS(fi_keyring_parse(&keyring, fi_span_of(content_of(FIXTURE)), &fault));
    ck_assert(keyring.count == 2 && keyring.salts[63] == 63);
    ck_assert(!keyring.seals[0].login_password && keyring.seals[1].login_password);
    ck_assert(fi_seal_open(&password, &keyring.seals[0], "alice", &first));
    ck_assert_str_eq(password.text, "Zo\xc3\xab's keyring");
    ck_assert(fi_seal_open(&password, &keyring.seals[1], "alice", &second));
    ck_assert_str_eq(password.text, "login");
    ck_assert(fi_keyring_format(&keyring, text));
    ck_assert_str_eq(text, content_of(FIXTURE));
}

TEST(a_seal_opens_only_for_its_secret_user_and_key)
{
    const struct fi_keyring_secret secret = secret_of(1), other = secret_of(2);
    const struct fi_keyring_password given = {"open sesame"};
    struct fi_keyring_password password;
    struct fi_seal seal = {0}, again = {0};

    ck_assert(fi_seal_make(&seal, &given, "alice", &secret));
    ck_assert(fi_seal_make(&again, &given, "alice", &secret));
    ck_assert_mem_ne(seal.box, again.box, FI_KEYRING_NONCE_SIZE);
    ck_assert(fi_seal_open(&password, &seal, "alice", &secret));
    ck_assert_str_eq(password.text, given.text);
    ck_assert(!fi_seal_open(&password, &seal, "alice", &other));
    ck_assert(!fi_seal_open(&password, &seal, "bob", &secret));
    seal.key_id.bytes[15] ^= 1;
    ck_assert(!fi_seal_open(&password, &seal, "alice", &secret));
}

ROOT_TEST(a_user_has_at_most_eight_seals_under_one_salt)
{
    const uint8_t salts[FI_KEYRING_SECRET_SIZE] = {1}, other[FI_KEYRING_SECRET_SIZE] = {2};
    struct fi_keyring keyring;
    struct fi_seal seal = {0};

    for (uint8_t i = 0; i < FI_KEYRING_SEALS_MAX; i++) {
        seal.key_id.bytes[0] = i;
        SUCCEEDS(fi_keyring_add("alice", salts, &seal, &fault));
    }
    SUCCEEDS(fi_keyring_add("alice", salts, &seal, &fault));
    FAILS(fi_keyring_add("alice", other, &seal, &fault), FI_REFUSED);
    seal.key_id.bytes[0] = FI_KEYRING_SEALS_MAX;
    FAILS(fi_keyring_add("alice", salts, &seal, &fault), FI_REFUSED);
    SUCCEEDS(fi_keyring_load(&keyring, "alice", &fault));
    ck_assert_uint_eq(keyring.count, FI_KEYRING_SEALS_MAX);
}
