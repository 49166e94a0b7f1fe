/* The facein command's subcommands, and how each reads its arguments and reports failure. */
#ifndef FACEIN_CLI_UI_COMMAND_H
#define FACEIN_CLI_UI_COMMAND_H

#include <stddef.h>

#include "common/base/reason.h"

enum {
    CLI_OK = 0,
    CLI_FAILED = 1,
    CLI_MISUSED = 2,
};

struct cli_call {
    const struct cli_command *command;
    int argc;
    char **argv; /* argv[0] is the subcommand's name */
};

struct cli_command {
    const char *name;
    const char *summary;
    int (*run)(const struct cli_call *call);
};

/*
 * One flag or operand. The parser, the usage line, --help and the completions all follow from a
 * command's list of these, which ends in {0}.
 */
struct cli_argument {
    const char *form;   /* "--json", "--label LABEL", "USER" or, if optional, "[USER]" */
    const char *help;   /* at most 56 columns */
    const char **value; /* NULL for a flag with no value, and for a last "[OPERAND...]" */
    bool *flag;
};

bool cli_asks_for_help(const char *word);
/* Stores the arguments and returns those of "[OPERAND...]". Exits for --help or a mistake. */
char **cli_parse(const struct cli_call *call, const struct cli_argument *arguments);
_Noreturn void cli_misuse(const struct cli_call *call, const char *format, ...) FI_PRINTF(2, 3);

/* Prints the fault if not ok, and returns the exit status. */
int cli_status(bool ok, const struct fi_fault *fault);
void cli_warn(const char *format, ...) FI_PRINTF(1, 2);
/* A report function for struct fi_damage. */
void cli_report_damage(void *context, const char *message);
/* Returns the status, or CLI_FAILED if standard output could not be written. */
int cli_flush(int status);

#endif
