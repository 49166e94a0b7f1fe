/* ssh's command line, its report of settings, and the user's KnownHostsCommand. */
#include "pam_facein/cli/ssh/ssh_options.c" // NOLINT(bugprone-suspicious-include)

#include "pam_facein/cli/ssh/known_hosts.h"
#include "tests/fuzz/support/fuzz.h"

/* What is passed on to ssh means the same as what was given, less any -F. */
PARSER('a', ssh_command_line)
{
    struct ssh_command command, again;

    ssh_command_parse(&command, as_arguments(input));
    if (command.rest.count > 0 && !command.only_asks) {
        ssh_command_parse(&again, command.rest.items);
        REQUIRE(!again.has_config && again.has_destination == command.has_destination);
        REQUIRE(again.wants_sharing == command.wants_sharing);
        REQUIRE(again.refuses_agent == command.refuses_agent);
        REQUIRE(again.rest.count == command.rest.count);
        arguments_free(&again.rest);
    }
    arguments_free(&command.rest);
}

PARSER('g', ssh_report)
{
    struct ssh_settings settings;

    if (!read_report(&settings, input))
        return;
    const char *const command = settings.known_hosts_command;
    REQUIRE(strpbrk(command, "\r\n") == NULL);
    REQUIRE(memmem(input.text, input.length, command, strlen(command)) != NULL);
}

static bool expand(struct arguments *list, const char *command, char *value)
{
    char *values[sizeof KNOWN_HOSTS_TOKENS - 1];

    for (size_t i = 0; i < FI_COUNT(values); i++)
        values[i] = value;
    return explained(known_hosts_expand(list, command, values, &fault));
}

/* A server chooses some of the values, and so must not choose the program or add an argument. */
PARSER('k', known_hosts_command)
{
    char plain[] = "x", hostile[] = "' \" %H ${PATH} \\";
    struct arguments first = {0}, second = {0};

    if (expand(&second, as_string(input), hostile)) {
        REQUIRE(expand(&first, as_string(input), plain));
        REQUIRE(first.count > 0 && first.count == second.count);
        REQUIRE(strcmp(first.items[0], second.items[0]) == 0);
    }
    arguments_free(&first);
    arguments_free(&second);
}
