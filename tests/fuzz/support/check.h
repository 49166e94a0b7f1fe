/* What tests/unit/support needs of the Check library, whose assertions work in its runner only. */
#ifndef FACEIN_FUZZ_CHECK_H
#define FACEIN_FUZZ_CHECK_H

typedef struct TTest TTest;

_Noreturn void fuzz_violated(const char *property, const char *file, int line);

#define REQUIRE(property) ((property) ? (void)0 : fuzz_violated(#property, __FILE__, __LINE__))

#define ck_assert(property) REQUIRE(property)
#define ck_assert_msg(property, ...) REQUIRE(property)
#define ck_assert_int_eq(a, b) REQUIRE((long long)(a) == (long long)(b))
#define ck_assert_ptr_nonnull(pointer) REQUIRE((pointer) != NULL)
#define ck_abort_msg(message) fuzz_violated(message, __FILE__, __LINE__)

#endif
