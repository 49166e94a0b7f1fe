/* The kernel's table of TCP connections, which tells when ssh has lost its server. */
#include "pam_facein/cli/ssh/connection_watch.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/system/stand_in.h"

PARSER('c', connection_table)
{
    struct connection_watch watch = {.sockets = {4321}, .socket_count = 1};

    stand_in_for("/proc/net/tcp", input);
    if (established_in(&watch, "/proc/net/tcp") != 0)
        REQUIRE(memmem(input.text, input.length, "4321", 4) != NULL &&
                memmem(input.text, input.length, STATE_ESTABLISHED, 2) != NULL);
}
