/* What the credential helpers have in common. */
#ifndef FACEIN_CLI_TOKENS_HELPER_CALL_H
#define FACEIN_CLI_TOKENS_HELPER_CALL_H

#include "common/system/trusted_file.h"
#include "pam_facein/cli/sealed/store.h"
#include "pam_facein/cli/ui/command.h"

struct helper_call {
    const char *operand;
    struct store *store;
    struct secret secret; /* wiped afterwards */
    char value[SECRET_TEXT_MAX + 1];
};

/* Serves the one operand, for which usage stands in --help, and returns the exit status. */
int helper_call_run(const struct cli_call *call, const char *usage,
                    bool (*serve)(struct helper_call *call, struct fi_fault *fault));
/* Reads all of stdin, which must come before any use of the key. */
FI_CHECKED bool helper_call_input(struct fi_file *input, struct fi_fault *fault);
/* A variable of the opened entry, until the next call. NULL if it has none. */
const char *helper_call_value(struct helper_call *call, const char *key);

#endif
