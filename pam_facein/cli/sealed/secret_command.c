#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/sealed/subcommands.h"

static const struct cli_command subcommands[] = {
    {"secret init", "Choose the key that seals your entries", run_secret_init},
    {"secret set", "Seal a value as an entry", run_secret_set},
    {"secret get", "Print an entry, for a touch", run_secret_get},
    {"secret list", "Show the entries' names", run_secret_list},
    {"secret remove", "Delete an entry", run_secret_remove},
    {"secret import", "Seal a file's tokens, and have their program ask", run_secret_import},
    {"secret backup", "Add a spare key or a paper key that opens them too", run_secret_backup},
    {"secret restore", "Move the entries to a new key, through a backup", run_secret_restore},
};

static const char *word_of(const struct cli_command *subcommand)
{
    return subcommand->name + strlen("secret ");
}

static int print_help(const struct cli_command *command)
{
    printf("usage: facein secret COMMAND [ARGUMENT...]\n%s.\n\nCommands:\n", command->summary);
    for (size_t i = 0; i < FI_COUNT(subcommands); i++)
        printf("  %-9s%s\n", word_of(&subcommands[i]), subcommands[i].summary);
    puts("\n'facein secret COMMAND --help' explains one. See 'man facein-secret'.");
    return CLI_OK;
}

static int run_subcommand(const struct cli_call *call, int argc, char **argv)
{
    struct fi_nearest nearest = {.typed = fi_span_of(argv[0])};

    for (size_t i = 0; i < FI_COUNT(subcommands); i++) {
        if (strcmp(argv[0], word_of(&subcommands[i])) == 0)
            return subcommands[i].run(&(struct cli_call){&subcommands[i], argc, argv});
        fi_nearest_offer(&nearest, word_of(&subcommands[i]));
    }
    cli_misuse(call, "unknown command \"%s\"%s", fi_shown(argv[0]).text,
               fi_nearest_advice(&nearest, "\"", "\"", NULL).text);
}

int run_secret(const struct cli_call *call)
{
    char help[] = "--help";

    if (call->argc >= 2 && !cli_asks_for_help(call->argv[1]))
        return run_subcommand(call, call->argc - 1, call->argv + 1);
    if (call->argc <= 2)
        return print_help(call->command);
    return run_subcommand(call, 2, (char *[]){call->argv[2], help, NULL});
}
