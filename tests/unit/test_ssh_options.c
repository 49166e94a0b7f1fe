/* Reading ssh's command line. */
#include "pam_facein/cli/ssh/ssh_options.h"
#include "tests/unit/support/unit.h"

TEST_ROWS(a_dash_among_the_letters_is_left_for_ssh_to_refuse, 3)
{
    char words[][16] = {"-v", "-v-", "--verbose"};
    char host[] = "host";
    struct ssh_command command;

    ssh_command_parse(&command, (char *const[]){words[row], host, NULL});
    ck_assert_int_eq(command.only_asks, row > 0);
    arguments_free(&command.rest);
}
