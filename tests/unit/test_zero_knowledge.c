/* Transcripts can be made without a signature, yet two answers to one commitment give it away. */
#include <sodium.h>

#include "common/base/encoding.h"
#include "tests/unit/support/forge.h"
#include "tests/unit/support/p256.h"

#define ROUNDS 20

/* An R as an honest signature would have: a random point, drawn from no secret of the key. */
static void simulate_r(struct forge *forge)
{
    const struct fi_suite *const suite = forge->signer.credential.suite;
    const struct fi_point point = signer_new(suite).credential.key;

    memcpy(forge->proof.r.bytes, point.bytes + (suite == &fi_es256 ? 1 : 0), 32);
}

/* T = u·Base − c·Y, worked out apart from the code under test. */
static struct fi_point simulate_t(const struct forge *forge, const struct fi_scalar *c,
                                  const struct fi_scalar *u)
{
    const struct fi_statement *const statement = &forge->statement;
    struct fi_point t = {{0}}, term;

    if (forge->signer.credential.suite == &fi_es256) {
        const struct fi_point left = p256_combine(NULL, p256_number(u->bytes), &statement->base);
        term = p256_combine(NULL, p256_negated(p256_number(c->bytes)), &statement->target);
        EC_POINT *const a = EC_POINT_new(p256), *const b = EC_POINT_new(p256);
        ck_assert(EC_POINT_oct2point(p256, a, left.bytes, FI_POINT_MAX, NULL) &&
                  EC_POINT_oct2point(p256, b, term.bytes, FI_POINT_MAX, NULL) &&
                  EC_POINT_add(p256, a, a, b, NULL) &&
                  EC_POINT_point2oct(p256, a, POINT_CONVERSION_UNCOMPRESSED, t.bytes, FI_POINT_MAX,
                                     NULL));
        EC_POINT_free(a);
        EC_POINT_free(b);
    } else {
        ck_assert(
            crypto_scalarmult_ed25519_base_noclamp(t.bytes, u->bytes) == 0 &&
            crypto_scalarmult_ed25519_noclamp(term.bytes, c->bytes, statement->target.bytes) == 0 &&
            crypto_core_ed25519_sub(t.bytes, t.bytes, term.bytes) == 0);
    }
    return t;
}

static bool transcript_accepted(const struct forge *forge, const struct fi_point *t,
                                const struct fi_scalar *c, const struct fi_scalar *u)
{
    const struct fi_suite *const suite = forge->signer.credential.suite;
    struct fi_point expected;

    return suite->scalar_valid(c) && suite->scalar_valid(u) &&
           suite->recommit(&expected, &forge->statement, c, u) &&
           memcmp(expected.bytes, t->bytes, suite->point_size) == 0;
}

TEST_ROWS(a_simulator_with_no_signature_answers_a_chosen_c, SUITES)
{
    for (int i = 0; i < ROUNDS; i++) {
        struct forge forge = forge_new(suites[row]);
        const struct fi_scalar other_c = seeded_scalar(suites[row]);

        sodium_memzero(forge.signer.secret, sizeof forge.signer.secret);
        forge.proof.c = seeded_scalar(suites[row]);
        forge.proof.u = seeded_scalar(suites[row]);
        simulate_r(&forge);
        ck_assert(forge_statement(&forge));
        const struct fi_point t = simulate_t(&forge, &forge.proof.c, &forge.proof.u);
        ck_assert(transcript_accepted(&forge, &t, &forge.proof.c, &forge.proof.u));
        ck_assert(!transcript_accepted(&forge, &t, &other_c, &forge.proof.u));
        /* The hash takes the choice of c away, so the simulator is no forger. */
        ck_assert(!forge_holds(&forge));
    }
}

/* The witness is (u0 − u1) / (c0 − c1). */
static struct signature extract(const struct fi_suite *suite, const struct fi_public_half *r,
                                const struct fi_scalar c[2], const struct fi_scalar u[2])
{
    struct signature signature = {.length = crypto_sign_BYTES};
    uint8_t rise[32], run[32], inverse[32];

    if (suite == &fi_es256) {
        BIGNUM *const du = p256_number(u[0].bytes), *const dc = p256_number(c[0].bytes);
        ck_assert(BN_mod_sub(du, du, p256_number(u[1].bytes), p256_order, p256_scratch) &&
                  BN_mod_sub(dc, dc, p256_number(c[1].bytes), p256_order, p256_scratch));
        return p256_encode(p256_number(r->bytes), p256_quotient(du, dc));
    }
    crypto_core_ed25519_scalar_sub(rise, u[0].bytes, u[1].bytes);
    crypto_core_ed25519_scalar_sub(run, c[0].bytes, c[1].bytes);
    ck_assert_int_eq(crypto_core_ed25519_scalar_invert(inverse, run), 0);
    memcpy(signature.bytes, r->bytes, 32);
    crypto_core_ed25519_scalar_mul(signature.bytes + 32, rise, inverse);
    return signature;
}

TEST_ROWS(an_extractor_recovers_a_signature_from_two_answers, SUITES)
{
    const struct fi_suite *const suite = suites[row];

    for (int i = 0; i < ROUNDS; i++) {
        struct forge forge = forge_new(suite);
        const struct signed_data data = forge_signed_data(&forge);
        const struct fi_scalar k = seeded_scalar(suite);
        struct fi_scalar c[2], u[2];
        struct fi_point t;

        forge_sign(&forge);
        ck_assert(suite->commit(&t, &forge.statement, &k));
        for (int j = 0; j < 2; j++) {
            c[j] = seeded_scalar(suite);
            ck_assert(suite->respond(&u[j], &k, &c[j], &forge.witness));
            ck_assert(transcript_accepted(&forge, &t, &c[j], &u[j]));
        }
        const struct signature recovered = extract(suite, &forge.proof.r, c, u);
        ck_assert(library_accepts(&forge.signer.credential, &data, &recovered));
    }
}

TEST_ROWS(the_real_prover_never_gives_the_extractor_its_two_answers, SUITES)
{
    struct forge forge = forge_new(suites[row]);
    struct fi_point t[2];

    forge_sign(&forge);
    for (int i = 0; i < 2; i++) {
        ck_assert(forge_prove_honestly(&forge));
        t[i] = simulate_t(&forge, &forge.proof.c, &forge.proof.u);
    }
    ck_assert_mem_ne(t[0].bytes, t[1].bytes, suites[row]->point_size);
}

/* Looks for any 9 bytes of the secret: raw, in hexadecimal, and in base64 at every alignment. */
static bool shows(const struct forge *forge, const uint8_t secret[static 32])
{
    const struct line line = forge_line(forge);
    uint8_t bytes[FI_LINE_SIZE];
    const size_t length = bytes_of_line(bytes, line.text);

    for (size_t at = 0; at + 9 <= 32; at++) {
        char hex[19];
        sodium_bin2hex(hex, sizeof hex, secret + at, 9);
        if (memmem(bytes, length, secret + at, 9) != NULL || strcasestr(line.text, hex) != NULL ||
            strstr(line.text, line_of("", secret + at, 9).text) != NULL)
            return true;
    }
    return false;
}

TEST_ROWS(the_secret_half_appears_in_no_proof, SUITES)
{
    for (int i = 0; i < ROUNDS; i++) {
        struct forge forge = forge_new(suites[row]);
        uint8_t secrets[4][32];

        forge_sign(&forge);
        if (suites[row] == &fi_es256) {
            BIGNUM *r, *s;
            p256_decode(&forge.signature, &r, &s);
            BN_bn2binpad(s, secrets[0], 32);
            BN_bn2binpad(p256_negated(s), secrets[1], 32);
        } else {
            memcpy(secrets[0], forge.signature.bytes + 32, 32);
            crypto_core_ed25519_scalar_negate(secrets[1], secrets[0]);
        }
        for (int j = 0; j < 64; j++)
            secrets[2 + j / 32][j % 32] = secrets[j / 32][31 - j % 32];
        ck_assert(forge_prove_honestly(&forge));
        ck_assert(shows(&forge, forge.proof.r.bytes));
        for (size_t j = 0; j < FI_COUNT(secrets); j++)
            ck_assert(!shows(&forge, secrets[j]));
    }
}
