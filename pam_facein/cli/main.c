#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/ssh/commands.h"
#include "pam_facein/cli/ui/command.h"

static const struct cli_group *const groups[] = {
    &cli_care_commands,   &cli_key_commands,   &cli_services_commands,
    &cli_remote_commands, &cli_fleet_commands,
};

static int print_help(void)
{
    puts("usage: facein [COMMAND [ARGUMENT...]]\n"
         "Log in with a security key instead of a password. Alone, facein shows the status.");
    for (size_t i = 0; i < FI_COUNT(groups); i++) {
        printf("\n%s:\n", groups[i]->title);
        for (const struct cli_command *const *each = groups[i]->commands; *each != NULL; each++)
            printf("  %-17s%s\n", (*each)->name, (*each)->summary);
    }
    puts("\n'facein COMMAND --help' gives a command's arguments, and 'man facein' the manual.");
    return CLI_OK;
}

static int run_command(int argc, char **argv)
{
    struct fi_nearest nearest = {.typed = fi_span_of(argv[0])};

    for (size_t i = 0; i < FI_COUNT(groups); i++) {
        for (const struct cli_command *const *each = groups[i]->commands; *each != NULL; each++) {
            if (strcmp(argv[0], (*each)->name) == 0)
                return (*each)->run(&(struct cli_call){*each, argc, argv});
            fi_nearest_offer(&nearest, (*each)->name);
        }
    }
    cli_warn("unknown command \"%s\"; did you mean \"%s\"? See 'facein --help'.",
             fi_shown(argv[0]).text, nearest.word);
    return CLI_MISUSED;
}

static int dispatch(int argc, char **argv)
{
    char status[] = "status";

    if (argc < 2)
        return run_command(1, (char *[]){status, NULL});
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0)
        return print_help();
    if (strcmp(argv[1], "--version") == 0)
        return puts("facein " FI_VERSION) >= 0 ? CLI_OK : CLI_FAILED;
    return run_command(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    const struct cli_command *const alias = remote_program(program_invocation_short_name);
    const int status =
        alias != NULL ? alias->run(&(struct cli_call){alias, argc, argv}) : dispatch(argc, argv);

    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("facein: cannot write the output");
        return CLI_FAILED;
    }
    return status;
}
