/* A proof is made and accepted exactly when the library accepts the signature. */
#include <sodium.h>

#include "tests/unit/support/forge.h"
#include "tests/unit/support/p256.h"

/* Returns the library's verdict on the forge's signature, having compared ours with it. */
static bool agreed_verdict(struct forge forge)
{
    const struct signed_data data = forge_signed_data(&forge);
    const bool expected = library_accepts(&forge.signer.credential, &data, &forge.signature);
    const struct fi_assertion assertion = {
        forge.proof.flags, forge.proof.counter,
        .signature = {forge.signature.bytes, forge.signature.length}};
    struct fi_message message;

    ck_assert(fi_message_build(&message, &forge.challenge, &forge.proof.binding));
    ck_assert_int_eq(fi_assertion_valid(&assertion, &forge.signer.credential, &message), expected);
    ck_assert_int_eq(forge_prove_honestly(&forge), expected);
    ck_assert_int_eq(forge_holds(&forge), expected);
    return expected;
}

static struct forge signed_forge(const struct fi_suite *suite)
{
    struct forge forge = forge_new(suite);

    forge.proof.counter = seeded_below(UINT32_MAX);
    forge_sign(&forge);
    return forge;
}

TEST_ROWS(valid_signatures_give_proofs, SUITES)
{
    for (int i = 0; i < 100; i++)
        ck_assert(agreed_verdict(signed_forge(suites[row])));
}

TEST_ROWS(mutated_signatures_give_none, SUITES)
{
    const struct forge valid = signed_forge(suites[row]);

    for (size_t bit = 0; bit < 8 * valid.signature.length; bit++) {
        struct forge forge = valid;
        flip_bit(forge.signature.bytes, bit);
        ck_assert(!agreed_verdict(forge));
    }
    for (size_t length = 0; length <= valid.signature.length + 2; length++) {
        struct forge forge = valid;
        forge.signature.length = length;
        ck_assert_int_eq(agreed_verdict(forge), length == valid.signature.length);
    }
}

TEST_ROWS(a_signature_for_other_data_gives_none, SUITES)
{
    const struct forge valid = signed_forge(suites[row]);
    struct forge changed[] = {valid, valid, valid, valid, valid, valid};

    changed[0].proof.counter++;
    changed[1].proof.flags = TOUCHED;
    changed[2].proof.binding.present = true;
    changed[3].challenge.nonce[0] ^= 1;
    changed[4].signer.credential.rp_id[0] = 'q';
    changed[5].signer = signer_new(suites[row]);
    for (size_t i = 0; i < FI_COUNT(changed); i++)
        ck_assert(!agreed_verdict(changed[i]));
}

TEST_ROWS(the_prover_requires_presence, SUITES)
{
    struct forge forge = forge_new(suites[row]);

    forge.proof.flags = FI_FLAG_VERIFIED;
    forge_sign(&forge);
    ck_assert(!forge_prove_honestly(&forge));
}

TEST(high_and_low_s_both_count_but_nothing_out_of_range)
{
    for (int i = 0; i < 10; i++) {
        struct forge forge = signed_forge(&fi_es256);
        BIGNUM *r, *s, *beyond = p256_word(0);

        p256_decode(&forge.signature, &r, &s);
        forge.signature = p256_encode(r, p256_negated(s));
        ck_assert(agreed_verdict(forge));
        ck_assert(BN_add(beyond, s, p256_order));
        const struct signature bad[] = {p256_encode(r, beyond), p256_encode(r, p256_word(0)),
                                        p256_encode(p256_word(0), s), p256_encode(r, p256_order)};
        for (size_t j = 0; j < FI_COUNT(bad); j++) {
            forge.signature = bad[j];
            ck_assert(!agreed_verdict(forge));
        }
    }
}

TEST(an_unreduced_eddsa_scalar_gives_no_proof)
{
    struct forge forge = signed_forge(&fi_eddsa);
    const struct fi_scalar one = {{1}};
    uint8_t order[32];

    crypto_core_ed25519_scalar_negate(order, one.bytes);
    sodium_increment(order, sizeof order);
    sodium_add(forge.signature.bytes + 32, order, sizeof order);
    ck_assert(!agreed_verdict(forge));
}

static void insert(struct signature *signature, size_t at, uint8_t byte)
{
    memmove(signature->bytes + at + 1, signature->bytes + at, signature->length++ - at);
    signature->bytes[at] = byte;
}

TEST_ROWS(der_that_is_not_canonical_gives_no_proof, 6)
{
    const uint8_t r_length = row == 0 ? 32 : 33;
    struct forge forge;
    struct signature *const der = &forge.signature;

    do
        forge = signed_forge(&fi_es256);
    while (der->bytes[3] != r_length);
    if (row <= 1) { /* r with a needless zero */
        insert(der, 4, 0);
        der->bytes[1]++, der->bytes[3]++;
    } else if (row == 2) { /* r without the zero that keeps it positive */
        memmove(der->bytes + 4, der->bytes + 5, --der->length - 4);
        der->bytes[1]--, der->bytes[3]--;
    } else if (row == 3) { /* the sequence's length in long form */
        insert(der, 1, 0x81);
    } else if (row == 4) { /* r's length in long form */
        insert(der, 3, 0x81);
        der->bytes[1]++;
    } else { /* a byte left over inside the sequence */
        insert(der, der->length, 0);
        der->bytes[1]++;
    }
    ck_assert(!agreed_verdict(forge));
}

/* One honest signature in 2^128 has x above n, so choose R and s, and solve for the key. */
TEST_ROWS(a_signature_whose_x_is_r_plus_n_gives_a_proof, 2)
{
    struct forge forge = forge_new(&fi_es256);
    const struct signed_data data = forge_signed_data(&forge);
    const BIGNUM *const s = p256_number(seeded_scalar(&fi_es256).bytes);
    BIGNUM *const r = p256_word(0), *const x = p256_word(0);
    struct fi_point point;

    do
        ck_assert(BN_add_word(r, 1) && BN_add(x, r, p256_order));
    while (!p256_lift(&point, x));
    const struct fi_point key = p256_combine(p256_quotient(p256_negated(p256_digest(&data)), r),
                                             p256_quotient(s, r), &point);
    SUCCEEDS(fi_credential_set_key(&forge.signer.credential, &fi_es256,
                                   (struct fi_bytes){key.bytes, sizeof key.bytes}, &fault));
    forge.signature = p256_encode(r, row == 0 ? s : p256_negated(s));
    ck_assert(agreed_verdict(forge));
    ck_assert(forge_prove_honestly(&forge));
    ck_assert_mem_eq(forge.proof.r.bytes, point.bytes + 1, 32);
    forge.signature = p256_encode(x, s);
    ck_assert(!agreed_verdict(forge));
}

TEST_ROWS(no_bit_of_the_key_can_change, SUITES)
{
    struct forge valid = forge_new(suites[row]);

    forge_prove(&valid);
    ck_assert(forge_holds(&valid));
    for (size_t bit = 0; bit < 8 * suites[row]->point_size; bit++) {
        struct forge forge = valid;
        flip_bit(forge.signer.credential.key.bytes, bit);
        ck_assert_msg(!forge_holds(&forge), "bit %zu", bit);
    }
}

TEST_ROWS(no_bit_of_the_challenge_can_change, SUITES)
{
    struct forge forge = forge_new(suites[row]);
    struct line line;
    uint8_t bytes[FI_LINE_SIZE];
    size_t parsed = 0;

    forge_prove(&forge);
    ck_assert(forge_holds(&forge) && fi_challenge_format(&forge.challenge, line.text));
    const size_t length = bytes_of_line(bytes, line.text);
    for (size_t bit = 0; bit < 8 * length; bit++) {
        flip_bit(bytes, bit);
        line = line_of(FI_CHALLENGE_MARKER, bytes, length);
        flip_bit(bytes, bit);
        if (!fi_challenge_parse(&forge.challenge, fi_span_of(line.text), &fault))
            continue;
        parsed++;
        ck_assert_msg(!forge_holds(&forge), "bit %zu", bit);
    }
    ck_assert_uint_gt(parsed, (size_t)8 * FI_NONCE_SIZE);
}
