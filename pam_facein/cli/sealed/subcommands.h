/* The entry points for secret_command.c's table. Each returns the exit status. */
#ifndef FACEIN_CLI_SEALED_SUBCOMMANDS_H
#define FACEIN_CLI_SEALED_SUBCOMMANDS_H

#include "pam_facein/cli/sealed/shelf.h"
#include "pam_facein/cli/ui/command.h"

int run_secret_backup(const struct cli_call *call);
int run_secret_get(const struct cli_call *call);
int run_secret_init(const struct cli_call *call);
int run_secret_list(const struct cli_call *call);
int run_secret_remove(const struct cli_call *call);
int run_secret_restore(const struct cli_call *call);
int run_secret_set(const struct cli_call *call);

/* backup.c: adds the recipient or, with NULL, a spare key, to a store that is locked and loaded. */
FI_CHECKED bool backup_add(struct store *store, const struct age_recipient *recipient,
                           struct fi_fault *fault);
/* Only has root record it. */
FI_CHECKED bool backup_record(struct store *store, const struct age_recipient *recipient,
                              struct fi_fault *fault);

#endif
