#include "pam_facein/cli/commands.h"

#include "pam_facein/cli/import/import.h"

int run_add(const struct cli_call *call)
{
    struct import_request request = {.adding = true, .file = "-"};
    const struct cli_argument arguments[] = {
        {"USER", "whose keys they are", .value = &request.user},
        {"[FILE]", "the lines to register (default: standard input)", .value = &request.file},
        {"--dry-run", "show what would change, and write nothing", .flag = &request.dry_run},
        {"--trust-file", "ask for no proof from the keys: you have checked them",
         .flag = &request.trust_file},
        {0},
    };
    struct import_result result;
    struct fi_fault fault;

    cli_parse(call, arguments);
    return cli_status(import_file(&request, &result, &fault), &fault);
}

int run_import(const struct cli_call *call)
{
    struct import_request request = {0};
    const struct cli_argument arguments[] = {
        {"FILE", "a file of keys; its format is recognised", .value = &request.file},
        {"--user USER", "the user to import for", .value = &request.user},
        {"--origin RPID", "pam_u2f's origin=, for which the keys were made",
         .value = &request.origin},
        {"--appid RPID", "pam_u2f's appid=, for its oldest entries", .value = &request.appid},
        {"--dry-run", "show what would change, and write nothing", .flag = &request.dry_run},
        {"--yes", "ask no question; proofs are still needed", .flag = &request.yes},
        {"--trust-file", "ask for no proof from the keys: you have checked them",
         .flag = &request.trust_file},
        {0},
    };
    struct import_result result;
    struct fi_fault fault;

    cli_parse(call, arguments);
    return cli_status(import_file(&request, &result, &fault), &fault);
}
