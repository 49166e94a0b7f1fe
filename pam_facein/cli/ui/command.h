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
    const char *usage; /* the arguments */
    const char *summary;
    int (*run)(const struct cli_call *call);
};

/* One heading of --help. */
struct cli_group {
    const char *title;
    const struct cli_command *const *commands; /* ended by NULL */
};

extern const struct cli_group cli_care_commands;
extern const struct cli_group cli_key_commands;
extern const struct cli_group cli_services_commands;
extern const struct cli_group cli_remote_commands;
extern const struct cli_group cli_fleet_commands;

/* Sets value for "--name VALUE", or else flag for "--name". A list of them ends in {0}. */
struct cli_option {
    const char *name;
    const char **value;
    bool *flag;
};

struct cli_operands {
    char **items; /* ended by NULL */
    size_t count;
};

/* Exits after printing the usage, for --help or a mistake. Options may be NULL. */
struct cli_operands cli_parse(const struct cli_call *call, const struct cli_option *options,
                              size_t least, size_t most);
_Noreturn void cli_misuse(const struct cli_call *call, const char *format, ...) FI_PRINTF(2, 3);

/* Prints the fault if not ok, and returns the exit status. */
int cli_status(bool ok, const struct fi_fault *fault);
void cli_warn(const char *format, ...) FI_PRINTF(1, 2);
/* A report function for struct fi_damage. */
void cli_report_damage(void *context, const char *message);
/* Writes a key=value line to syslog, with who asked. Fields are names and values, then NULL. */
void cli_audit(const char *event, const char *const *fields);

#endif
