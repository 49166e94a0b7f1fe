/* The checks on scalars and points: by a crafted proof where one exists, else directly. */
#include <openssl/err.h>
#include <sodium.h>

#include "tests/unit/support/forge.h"
#include "tests/unit/support/p256.h"

/* The group's order plus a small offset, in the suite's byte order. */
static struct fi_scalar order_plus(const struct fi_suite *suite, int offset)
{
    const struct fi_scalar one = {{1}};
    struct fi_scalar scalar;

    if (suite == &fi_es256) {
        p256_start();
        BN_bn2binpad(p256_order, scalar.bytes, FI_SCALAR_SIZE);
        scalar.bytes[31] += offset;
    } else {
        crypto_core_ed25519_scalar_negate(scalar.bytes, one.bytes);
        scalar.bytes[0] += 1 + offset;
    }
    return scalar;
}

TEST_ROWS(scalars_lie_strictly_between_zero_and_the_order, SUITES)
{
    const struct fi_suite *const suite = suites[row];
    struct fi_scalar scalar = {{0}};

    ck_assert(!suite->scalar_valid(&scalar));
    scalar.bytes[suite == &fi_es256 ? 31 : 0] = 1;
    ck_assert(suite->scalar_valid(&scalar));
    memset(&scalar, 0xff, sizeof scalar);
    ck_assert(!suite->scalar_valid(&scalar));
    for (int offset = -1; offset <= 1; offset++) {
        scalar = order_plus(suite, offset);
        ck_assert_int_eq(suite->scalar_valid(&scalar), offset < 0);
    }
}

TEST(eddsa_scalars_are_never_reduced)
{
    struct forge valid = forge_new(&fi_eddsa);

    forge_prove(&valid);
    struct forge changed[] = {valid, valid, valid, valid};
    sodium_add(changed[0].proof.u.bytes, order_plus(&fi_eddsa, 0).bytes, FI_SCALAR_SIZE);
    sodium_add(changed[1].proof.c.bytes, order_plus(&fi_eddsa, 0).bytes, FI_SCALAR_SIZE);
    /* libsodium ignores a scalar's top bit. */
    changed[2].proof.u.bytes[31] |= 0x80;
    changed[3].proof.c.bytes[31] |= 0x80;
    ck_assert(forge_holds(&valid));
    for (size_t i = 0; i < FI_COUNT(changed); i++)
        ck_assert(!forge_holds(&changed[i]));
}

static const struct fi_scalar *refused_scalar;

static bool all_but_one_scalar(const struct fi_scalar *scalar)
{
    return memcmp(scalar->bytes, refused_scalar->bytes, FI_SCALAR_SIZE) != 0;
}

/* No hash gives a c out of range, so only a suite that objects to a sound one shows the check. */
TEST_ROWS(the_range_check_covers_c_and_u, SUITES)
{
    struct forge forge = forge_new(suites[row]);
    struct fi_suite choosy = *suites[row];

    forge_prove(&forge);
    choosy.scalar_valid = all_but_one_scalar;
    forge.signer.credential.suite = &choosy;
    refused_scalar = &forge.witness;
    ck_assert(forge_holds(&forge));
    refused_scalar = &forge.proof.c;
    ck_assert(!forge_holds(&forge));
    refused_scalar = &forge.proof.u;
    ck_assert(!forge_holds(&forge));
}

static bool constant_commitment(struct fi_point *out, const struct fi_statement *statement,
                                const struct fi_scalar *c, const struct fi_scalar *u)
{
    (void)c, (void)u;
    *out = statement->base;
    return true;
}

/* A change to c changes T and so the whole hash, unless T is held still. */
TEST(every_byte_of_c_is_compared)
{
    struct forge forge = forge_new(&fi_es256);
    struct fi_suite still = fi_es256;

    forge_prove(&forge);
    still.recommit = constant_commitment;
    forge.signer.credential.suite = &still;
    forge.proof.c = forge_hash(&forge, &forge.statement.base);
    ck_assert(forge_holds(&forge));
    for (size_t i = 0; i < FI_SCALAR_SIZE; i++) {
        struct forge changed = forge;
        changed.proof.c.bytes[i] ^= 1;
        ck_assert(!forge_holds(&changed));
    }
}

TEST_ROWS(a_commitment_at_infinity_is_refused, SUITES)
{
    const struct fi_suite *const suite = suites[row];
    struct forge forge = forge_new(suite);
    const struct fi_scalar zero = {{0}};
    struct fi_scalar one = zero;
    struct fi_point t;

    forge_sign(&forge);
    one.bytes[suite == &fi_es256 ? 31 : 0] = 1;
    ck_assert(suite->recommit(&t, &forge.statement, &one, &one));
    ck_assert(!suite->recommit(&t, &forge.statement, &one, &forge.witness));
    ck_assert(!suite->recommit(&t, &forge.statement, &zero, &one));
    ck_assert(!suite->commit(&t, &forge.statement, &zero));
}

/* No point has x = n, so x = 0 is the only case. */
TEST(es256_refuses_the_point_whose_r_is_zero)
{
    struct forge forge = forge_new(&fi_es256);
    const BIGNUM *const x = p256_word(0);
    struct fi_point point;

    ck_assert(p256_lift(&point, x) && !p256_lift(&point, p256_order));
    BN_bn2binpad(x, forge.proof.r.bytes, 32);
    ck_assert(!forge_statement(&forge));
}

TEST(es256_takes_only_an_x_on_the_curve_and_below_p)
{
    struct forge forge = forge_new(&fi_es256);
    struct fi_point point;
    int on_curve = 0;

    for (unsigned long small = 1; small <= 20; small++) {
        BIGNUM *const x = p256_word(small);
        const bool lifts = p256_lift(&point, x);
        on_curve += lifts;
        BN_bn2binpad(x, forge.proof.r.bytes, 32);
        ck_assert_int_eq(forge_statement(&forge), lifts);
        ck_assert(BN_add(x, x, EC_GROUP_get0_field(p256)));
        BN_bn2binpad(x, forge.proof.r.bytes, 32);
        ck_assert(!forge_statement(&forge));
    }
    ck_assert(on_curve > 0 && on_curve < 20);
}

TEST(es256_keys_have_one_encoding)
{
    const struct fi_point valid = signer_new(&fi_es256).credential.key;
    struct fi_point key = valid;

    /* OpenSSL also reads the hybrid forms 6 and 7, which would give a revoked key a second id. */
    for (int form = 0; form < 256; form++) {
        key.bytes[0] = (uint8_t)form;
        ck_assert_int_eq(fi_es256.key_valid(&key), form == 4);
    }
    key = valid;
    key.bytes[64] ^= 1;
    ck_assert(!fi_es256.key_valid(&key));
    ck_assert(p256_lift(&key, p256_word(0)) && fi_es256.key_valid(&key));
    BN_bn2binpad(EC_GROUP_get0_field(p256), key.bytes + 1, 32);
    ck_assert(!fi_es256.key_valid(&key));
}

/* With Q = −(z/r)·G, Y is infinite and T = u·R whatever c is. */
TEST(es256_refuses_a_keyless_proof_for_an_infinite_target)
{
    struct forge forge = forge_new(&fi_es256);
    const struct signed_data data = forge_signed_data(&forge);
    struct fi_point t;

    forge_prove(&forge);
    const struct fi_point key = p256_combine(
        p256_quotient(p256_negated(p256_digest(&data)), p256_number(forge.proof.r.bytes)), NULL,
        NULL);
    SUCCEEDS(fi_credential_set_key(&forge.signer.credential, &fi_es256,
                                   (struct fi_bytes){key.bytes, sizeof key.bytes}, &fault));
    ck_assert(fi_es256.commit(&t, &forge.statement, &forge.proof.u));
    forge.proof.c = forge_hash(&forge, &t);
    ck_assert(!forge_holds(&forge));
    ck_assert(!forge_statement(&forge));
}

TEST(eddsa_refuses_small_order_and_unreduced_encodings)
{
    struct forge forge = forge_new(&fi_eddsa);

    /* y from p − 1 up, and y of 0 and 1, each with either sign. */
    for (int i = 0; i < 44; i++) {
        struct fi_point point = {{0}};
        if (i < 40) {
            memset(point.bytes, 0xff, 32);
            point.bytes[0] = (uint8_t)(0xec + i / 2);
        } else {
            point.bytes[0] = (uint8_t)((i - 40) / 2);
        }
        point.bytes[31] = (uint8_t)((point.bytes[31] & 0x7f) | (i % 2) << 7);
        memcpy(forge.proof.r.bytes, point.bytes, 32);
        ck_assert(!fi_eddsa.key_valid(&point));
        ck_assert(!forge_statement(&forge));
    }
}

TEST_ROWS(the_host_programs_openssl_errors_are_left_as_found, 2)
{
    const struct fi_point off_curve = {{4, 1}};

    if (row == 1)
        ERR_raise(ERR_LIB_USER, 42);
    ck_assert(!fi_es256.key_valid(&off_curve));
    if (row == 1)
        ck_assert_int_eq(ERR_GET_REASON(ERR_get_error()), 42);
    ck_assert_uint_eq(ERR_get_error(), 0);
}

TEST(suites_are_found_by_name_and_number)
{
    ck_assert_ptr_eq(fi_suite_named(SPAN("ES256")), &fi_es256);
    ck_assert_ptr_eq(fi_suite_numbered(2), &fi_eddsa);
    ck_assert_ptr_null(fi_suite_named(SPAN("rs256")));
    ck_assert_ptr_null(fi_suite_numbered(0));
}

static bool reads_as_signature(const struct fi_suite *suite, struct fi_span bytes)
{
    struct fi_public_half r;
    struct fi_scalar witness;

    return suite->read_signature(&r, &witness,
                                 (struct fi_bytes){(const uint8_t *)bytes.text, bytes.length}, 0);
}

TEST(each_rule_of_der_is_enforced)
{
    ck_assert(reads_as_signature(&fi_es256, SPAN("\x30\x07\x02\x01\x01\x02\x02\x00\x80")));
    ck_assert(!reads_as_signature(&fi_es256, SPAN("\x31\x06\x02\x01\x01\x02\x01\x01")));
    ck_assert(!reads_as_signature(&fi_es256, SPAN("\x30\x06\x03\x01\x01\x02\x01\x01")));
    ck_assert(!reads_as_signature(&fi_es256, SPAN("\x30\x06\x02\x01\x01\x02\x01\x80")));
    ck_assert(!reads_as_signature(&fi_es256, SPAN("\x30\x07\x02\x01\x01\x02\x02\x00\x7f")));
    ck_assert(!reads_as_signature(&fi_es256, SPAN("\x30\x06\x02\x01\x01\x02\x01\x01\x00")));
    ck_assert(!reads_as_signature(&fi_es256, SPAN("\x30\x07\x02\x01\x01\x02\x01\x01\x00")));
}

TEST(a_signature_has_one_length)
{
    for (size_t length = 60; length < 70; length++)
        ck_assert_int_eq(reads_as_signature(&fi_eddsa, fi_span_of(repeated('\x01', length))),
                         length == crypto_sign_BYTES);
}

TEST_ROWS(a_key_must_be_a_point_of_the_right_size, SUITES)
{
    const struct fi_suite *const suite = suites[row];
    const struct fi_point invalid = {{0}};
    struct fi_credential credential;
    struct fi_point key;

    /* With its last byte missing, such a key would still be valid, but under another id. */
    do
        key = signer_new(suite).credential.key;
    while (key.bytes[suite->point_size - 1] != 0);
    FAILS(fi_credential_set_key(&credential, suite,
                                (struct fi_bytes){key.bytes, suite->point_size - 1}, &fault),
          FI_BAD_INPUT);
    FAILS(fi_credential_set_key(&credential, suite,
                                (struct fi_bytes){invalid.bytes, suite->point_size}, &fault),
          FI_BAD_INPUT);
}
