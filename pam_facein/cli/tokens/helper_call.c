#include "pam_facein/cli/tokens/helper_call.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/tokens/plan.h"

int helper_call_run(const struct cli_call *call, const char *usage,
                    bool (*serve)(struct helper_call *call, struct fi_fault *fault))
{
    static struct helper_call helper;
    const bool help = call->argc == 2 &&
                      (strcmp(call->argv[1], "--help") == 0 || strcmp(call->argv[1], "-h") == 0);
    struct fi_fault fault;

    if (help || call->argc != 2) {
        fprintf(help ? stdout : stderr, "usage: %s %s\nSee 'man facein-secret-import'.\n",
                call->command->name, usage);
        return help ? CLI_OK : CLI_MISUSED;
    }
    helper.operand = call->argv[1];
    helper.store = store_open(&fault);
    const bool ok = helper.store != NULL && serve(&helper, &fault);

    store_close(helper.store);
    sodium_memzero(&helper, sizeof helper);
    /* A helper that has given its program the whole message leaves none for us. */
    return ok || fault.message[0] != '\0' ? cli_status(ok, &fault) : CLI_FAILED;
}

bool helper_call_input(struct fi_file *input, struct fi_fault *fault)
{
    return fi_file_read(input, STDIN_FILENO, "the request", TOKEN_FILE_MAX, fault);
}

const char *helper_call_value(struct helper_call *call, const char *key)
{
    return secret_value(&call->secret, key, call->value, sizeof call->value) ? call->value : NULL;
}
