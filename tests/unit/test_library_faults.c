/* What holds when a library call fails, or when libsodium passes points of mixed order. */
#include <errno.h>
#include <openssl/ec.h>
#include <sodium.h>

#include "common/registry/registry_edit.h"
#include "tests/unit/support/login.h"

typedef unsigned long long hash_length;

static int calls_before_fault = -1;
static bool only_allocations_fail;
static bool generator_stuck;
static bool lax_libsodium;
static bool every_point_invalid;
static bool hash_reduces_to_one;

static bool fault_due(void)
{
    return calls_before_fault >= 0 && calls_before_fault-- == 0;
}

static bool fault_happened(void)
{
    const bool happened = calls_before_fault < 0;

    calls_before_fault = -1;
    return happened;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and parameter lists */

/* The call does its work before it reports failure, so only a check of its result can notice. */
#define FALLIBLE(type, name, failure, parameters, arguments)                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        type result = __real_##name arguments;                                                     \
        return !only_allocations_fail && fault_due() ? failure : result;                           \
    }
#define ALLOCATOR(type, name, parameters, arguments)                                               \
    type *__real_##name parameters;                                                                \
    type *__wrap_##name parameters                                                                 \
    {                                                                                              \
        if (!fault_due())                                                                          \
            return __real_##name arguments;                                                        \
        errno = ENOMEM;                                                                            \
        return NULL;                                                                               \
    }

/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
FALLIBLE(int, crypto_hash_sha256, -1, (void *out, const void *in, hash_length n), (out, in, n))
FALLIBLE(int, crypto_hash_sha512, -1, (void *out, const void *in, hash_length n), (out, in, n))
FALLIBLE(int, crypto_hash_sha512_init, -1, (void *state), (state))
FALLIBLE(int, crypto_hash_sha512_update, -1, (void *s, const void *in, hash_length n), (s, in, n))
FALLIBLE(int, crypto_hash_sha512_final, -1, (void *state, void *out), (state, out))
FALLIBLE(int, crypto_core_ed25519_add, -1, (void *r, const void *p, const void *q), (r, p, q))
FALLIBLE(int, crypto_core_ed25519_sub, -1, (void *r, const void *p, const void *q), (r, p, q))
FALLIBLE(int, crypto_scalarmult_ed25519_base_noclamp, -1, (void *q, const void *n), (q, n))
FALLIBLE(BIGNUM *, BN_bin2bn, NULL, (const void *in, int n, BIGNUM *out), (in, n, out))
FALLIBLE(int, BN_bn2binpad, -1, (const BIGNUM *in, void *out, int n), (in, out, n))
FALLIBLE(int, BN_nnmod, 0, (void *r, const void *a, const void *m, void *x), (r, a, m, x))
FALLIBLE(int, EC_POINT_oct2point, 0,
         (const void *g, void *p, const void *in, size_t n, void *x), (g, p, in, n, x))
FALLIBLE(size_t, EC_POINT_point2oct, 0,
         (const void *g, const void *p, int form, void *out, size_t n, void *x),
         (g, p, form, out, n, x))
FALLIBLE(int, EC_POINT_mul, 0,
         (const void *g, void *r, const void *n, const void *q, const void *m, void *x),
         (g, r, n, q, m, x))
FALLIBLE(int, EC_POINT_add, 0,
         (const void *g, void *r, const void *a, const void *b, void *x), (g, r, a, b, x))
FALLIBLE(int, EC_POINT_invert, 0, (const void *g, void *p, void *x), (g, p, x))
ALLOCATOR(BN_CTX, BN_CTX_new, (void), ())
ALLOCATOR(BIGNUM, BN_new, (void), ())
ALLOCATOR(EC_POINT, EC_POINT_new, (const EC_GROUP *group), (group))
/* clang-format on */

int __real_getentropy(void *out, size_t size);
int __real_crypto_core_ed25519_is_valid_point(const uint8_t *point);
int __real_crypto_scalarmult_ed25519_noclamp(uint8_t *out, const uint8_t *n, const uint8_t *point);
void __real_crypto_core_ed25519_scalar_reduce(uint8_t *out, const uint8_t *wide);

int __wrap_getentropy(void *out, size_t size)
{
    memset(out, 0, size);
    const int result = generator_stuck ? 0 : __real_getentropy(out, size);
    return fault_due() ? -1 : result;
}

int __wrap_crypto_core_ed25519_is_valid_point(const uint8_t *point)
{
    return !fault_due() && !every_point_invalid &&
           (lax_libsodium || __real_crypto_core_ed25519_is_valid_point(point));
}

static int multiply_any_point(uint8_t *out, const uint8_t *n, const uint8_t *point)
{
    uint8_t sum[32] = {1};
    int result = 0;

    for (int bit = 254; bit >= 0; bit--) {
        result |= crypto_core_ed25519_add(sum, sum, sum);
        if (n[bit / 8] >> bit % 8 & 1)
            result |= crypto_core_ed25519_add(sum, sum, point);
    }
    memcpy(out, sum, sizeof sum);
    return result;
}

int __wrap_crypto_scalarmult_ed25519_noclamp(uint8_t *out, const uint8_t *n, const uint8_t *point)
{
    const int result = lax_libsodium ? multiply_any_point(out, n, point)
                                     : __real_crypto_scalarmult_ed25519_noclamp(out, n, point);
    return fault_due() ? -1 : result;
}

void __wrap_crypto_core_ed25519_scalar_reduce(uint8_t *out, const uint8_t *wide)
{
    static const uint8_t one[FI_WIDE_SIZE] = {1};

    __real_crypto_core_ed25519_scalar_reduce(out, hash_reduces_to_one ? one : wide);
}

/* A point of order 8 is what remains of some curve point after multiplying by L. */
static void add_torsion(uint8_t point[static 32], int times)
{
    static const uint8_t identity[32] = {1};
    const struct fi_scalar one = {{1}}, four = {{4}};
    uint8_t order[32], any[32] = {1}, torsion[32], fourfold[32];

    crypto_core_ed25519_scalar_negate(order, one.bytes);
    sodium_increment(order, sizeof order);
    do
        any[0]++;
    while (multiply_any_point(torsion, order, any) != 0 ||
           multiply_any_point(fourfold, four.bytes, torsion) != 0 ||
           memcmp(fourfold, identity, 32) == 0);
    while (times-- > 0)
        ck_assert_int_eq(crypto_core_ed25519_add(point, point, torsion), 0);
}

TEST_ROWS(any_failed_call_refuses_a_valid_proof, SUITES)
{
    struct forge forge = forge_new(suites[row]);
    int calls = 0;

    forge_prove(&forge);
    for (;; calls++) {
        calls_before_fault = calls;
        const bool holds = forge_holds(&forge);
        const bool failed = fault_happened();
        ck_assert_msg(holds != failed, "call %d", calls);
        if (!failed)
            break;
    }
    ck_assert_int_gt(calls, 15);
}

TEST_ROWS(a_failed_call_never_makes_a_wrong_proof, SUITES)
{
    struct forge forge = forge_new(suites[row]);
    int refusals = 0;

    forge_sign(&forge);
    for (int calls = 0, failed = true; failed; calls++) {
        calls_before_fault = calls;
        const bool made = forge_prove_honestly(&forge);
        failed = fault_happened();
        ck_assert(!made || forge_holds(&forge));
        refusals += !made;
    }
    ck_assert_int_gt(refusals, 15);
}

TEST_ROWS(with_a_stuck_generator_k_still_depends_on_the_witness, SUITES)
{
    struct forge forge = forge_new(suites[row]);
    uint8_t secret[2 * FI_SCALAR_SIZE] = {0};
    struct fi_scalar u;

    generator_stuck = true;
    forge_sign(&forge);
    ck_assert(forge_prove_honestly(&forge));
    memcpy(secret + FI_SCALAR_SIZE, forge.witness.bytes, FI_SCALAR_SIZE);
    const struct fi_scalar k =
        forge_hash_tagged(&forge, "facein-nonce-v1", (struct fi_bytes){secret, sizeof secret});
    ck_assert(suites[row]->respond(&u, &k, &forge.proof.c, &forge.witness));
    ck_assert_mem_eq(u.bytes, forge.proof.u.bytes, FI_SCALAR_SIZE);
}

TEST(no_challenge_is_open_without_randomness)
{
    const struct forge forge = forge_new(&fi_eddsa);
    struct login login;

    login_prepare(&login, &forge, FI_ROUTE_LOCAL);
    calls_before_fault = 0;
    FAILS(fi_verifier_begin(&login.verifier, &fault), FI_SYSTEM_ERROR);
    login.forge.challenge = login.verifier.challenge;
    forge_prove(&login.forge);
    FAILS(login_finish(&login), FI_NONCE_SPENT);
}

/* If c·Y fails and its zeroed output is used, T no longer depends on c, and no key is needed. */
TEST(the_keyless_proof_is_refused)
{
    static const uint8_t untouched[32];
    struct forge forge = forge_new(&fi_eddsa);
    uint8_t output[32] = {0};
    struct fi_point t;

    forge_sign(&forge);
    add_torsion(forge.statement.target.bytes, 1);
    add_torsion(forge.proof.r.bytes, 1);
    forge.proof.u = seeded_scalar(&fi_eddsa);
    ck_assert_int_eq(
        crypto_scalarmult_ed25519_noclamp(output, forge.proof.u.bytes, forge.proof.r.bytes), -1);
    ck_assert_mem_eq(output, untouched, sizeof output);
    ck_assert(fi_eddsa.commit(&t, &forge.statement, &forge.proof.u));
    ck_assert_int_eq(crypto_core_ed25519_sub(t.bytes, t.bytes, untouched), 0);
    forge.proof.c = forge_hash(&forge, &t);
    ck_assert(!forge_holds(&forge));
    ck_assert(!fi_eddsa.recommit(&t, &forge.statement, &forge.proof.c, &forge.proof.u));
}

TEST_ROWS(mixed_order_points_are_refused_even_if_libsodium_passes_them, 8)
{
    struct forge odd_r = forge_new(&fi_eddsa);

    forge_sign(&odd_r);
    struct forge odd_key = odd_r;
    add_torsion(odd_r.proof.r.bytes, row);
    add_torsion(odd_key.signer.credential.key.bytes, row);
    for (int lax = 0; lax <= 1; lax++) {
        lax_libsodium = lax;
        ck_assert_int_eq(fi_eddsa.key_valid(&odd_key.signer.credential.key), row == 0);
        ck_assert_int_eq(forge_statement(&odd_key), row == 0);
        ck_assert_int_eq(forge_statement(&odd_r), row == 0);
    }
}

/* R = −h·A cannot be solved for, as h depends on R, so the hash is rigged. */
TEST(eddsa_refuses_the_identity_as_target)
{
    struct forge forge = forge_new(&fi_eddsa);

    hash_reduces_to_one = true;
    memcpy(forge.proof.r.bytes, forge.signer.credential.key.bytes, 32);
    ck_assert(forge_statement(&forge));
    forge.proof.r.bytes[31] ^= 0x80;
    ck_assert(!forge_statement(&forge));
}

ROOT_TEST(lack_of_memory_is_not_taken_for_a_damaged_line)
{
    struct fi_credential credential = signer_new(&fi_es256).credential;
    struct fi_credentials list = {0};
    struct fi_damage damage = {0};

    files_reset();
    SUCCEEDS(fi_registry_add(FI_REGISTRY_DIRECTORY, "alice", &credential, &fault));
    calls_before_fault = 0;
    FAILS(fi_registry_load(&list, FI_REGISTRY_DIRECTORY, "alice", &damage, &fault), FI_NO_MEMORY);
    calls_before_fault = 0;
    FAILS(fi_registry_add(FI_REGISTRY_DIRECTORY, "alice", &credential, &fault), FI_NO_MEMORY);
    /* A removal parses the line more than once, and no pass may skip it. */
    only_allocations_fail = true;
    int call = 0;
    do
        calls_before_fault = call++;
    while (!fi_registry_remove(FI_REGISTRY_DIRECTORY, "alice", &credential.id, &fault) &&
           fault_happened());
    ck_assert(call > 1 && !fault_happened());
}

TEST(libsodiums_own_test_of_a_point_is_heeded)
{
    const struct fi_point key = signer_new(&fi_eddsa).credential.key;

    every_point_invalid = true;
    ck_assert(!fi_eddsa.key_valid(&key));
}

static bool reduce_to_zero(struct fi_scalar *out, const uint8_t wide[static FI_WIDE_SIZE])
{
    (void)wide;
    *out = (struct fi_scalar){{0}};
    return true;
}

static bool any_scalar(const struct fi_scalar *scalar)
{
    return scalar != NULL;
}

static bool any_commitment(struct fi_point *out, const struct fi_statement *statement,
                           const struct fi_scalar *c, const struct fi_scalar *u)
{
    (void)c, (void)u;
    *out = statement->base;
    return true;
}

/* A step that fails leaves zeroes, which spoil the hash anyway, unless the hash is held still. */
TEST(no_step_that_failed_is_passed_over)
{
    struct forge forge = forge_new(&fi_es256);
    struct fi_suite lenient = fi_es256;
    int calls = 0;

    forge_sign(&forge);
    lenient.reduce = reduce_to_zero;
    lenient.scalar_valid = any_scalar;
    lenient.recommit = any_commitment;
    forge.signer.credential.suite = &lenient;
    for (bool failed = true; failed; calls++) {
        calls_before_fault = calls;
        const bool holds = forge_holds(&forge);
        failed = fault_happened();
        ck_assert_msg(holds != failed, "call %d", calls);
    }
    ck_assert_int_gt(calls, 4);
}
