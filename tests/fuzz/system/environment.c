/* The environment of sudo's caller, from which root takes the agent's address and nothing else. */
#include <unistd.h>

#include "pam_facein/cli/machine/account.h"
#include "tests/fuzz/system/stand_in.h"

PARSER('e', callers_environment)
{
    stand_in_for("/environ", input);
    REQUIRE(clearenv() == 0 && setenv("SUDO_USER", "alice", 1) == 0);
    account_adopt_agent();
    const char *const socket = getenv("SSH_AUTH_SOCK");
    REQUIRE(environ[socket != NULL ? 2 : 1] == NULL);
    REQUIRE(socket == NULL || memmem(input.text, input.length, socket, strlen(socket) + 1) != NULL);
}
