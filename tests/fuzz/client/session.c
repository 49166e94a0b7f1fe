/* The record of which server an ssh process has authenticated. */
#include "pam_facein/cli/ssh/session.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/files.h"

static bool is_bound_to(const struct destination *expected)
{
    struct destination found;

    if (!explained(session_destination(getpid(), &found, &fault)))
        return false;
    REQUIRE(memcmp(found.binding.fingerprint, expected->binding.fingerprint, FI_BINDING_SIZE) == 0);
    return true;
}

/* Whatever the record held, a second server never takes its place. */
PARSER('h', host_record)
{
    struct destination first = {0}, second = {.binding.present = true, .name = "second"};

    files_reset();
    REQUIRE(setenv(SESSION_DIRECTORY, SCRATCH, 1) == 0);
    REQUIRE(session_write(record_name(getpid()).text, input, &fault));
    if (explained(session_destination(getpid(), &first, &fault))) {
        REQUIRE(session_record(getpid(), &first, &fault) && is_bound_to(&first));
        second.binding.fingerprint[0] = first.binding.fingerprint[0] ^ 1;
    }
    REQUIRE(session_record(getpid(), &second, &fault) && !is_bound_to(&second));
    REQUIRE(unsetenv(SESSION_DIRECTORY) == 0);
}
