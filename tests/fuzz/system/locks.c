/* The kernel's table of locks, which names whoever keeps a key busy. */
#include "pam_facein/prover/broker/device_user.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/system/stand_in.h"

PARSER('l', lock_table)
{
    stand_in_for("/proc/locks", input);
    const pid_t holder = lock_holder(&(struct stat){.st_dev = makedev(0, 5), .st_ino = 678});
    REQUIRE(holder >= 0);
    REQUIRE(holder == 0 || memmem(input.text, input.length, "00:05:678", 9) != NULL);
}
