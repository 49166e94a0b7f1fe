#include "pam_facein/cli/import/commands.h"

#include "pam_facein/cli/import/import.h"

static int run_add(const struct cli_call *call)
{
    struct import_request request = {.adding = true};
    const struct cli_option options[] = {
        {"dry-run", NULL, &request.dry_run}, {"trust-file", NULL, &request.trust_file}, {0}};
    const struct cli_operands operands = cli_parse(call, options, 1, 2);
    struct import_result result;
    struct fi_fault fault;

    request.user = operands.items[0];
    request.file = operands.count == 2 ? operands.items[1] : "-";
    return cli_status(import_file(&request, &result, &fault), &fault);
}

const struct cli_command cli_add = {"add", "USER [FILE] [--dry-run] [--trust-file]",
                                    "Register lines from keygen, or OpenSSH sk public keys",
                                    run_add};

static int run_import(const struct cli_call *call)
{
    struct import_request request = {0};
    const struct cli_option options[] = {
        {"user", &request.user, NULL},
        {"origin", &request.origin, NULL},
        {"appid", &request.appid, NULL},
        {"dry-run", NULL, &request.dry_run},
        {"yes", NULL, &request.yes},
        {"trust-file", NULL, &request.trust_file},
        {0},
    };
    struct import_result result;
    struct fi_fault fault;

    request.file = cli_parse(call, options, 1, 1).items[0];
    return cli_status(import_file(&request, &result, &fault), &fault);
}

const struct cli_command cli_import = {
    "import",
    "FILE [--user USER] [--origin RPID] [--appid RPID] [--dry-run] [--yes] [--trust-file]",
    "Take over keys from pam_u2f, OpenSSH or SSSD", run_import};

const struct cli_group cli_fleet_commands = {
    "Moving in, and many machines",
    (const struct cli_command *const[]){&cli_add, &cli_import, &cli_export, &cli_sync, NULL},
};
