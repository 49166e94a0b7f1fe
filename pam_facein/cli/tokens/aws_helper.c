/* aws-credential-facein, a credential_process. */
#include <stdio.h>
#include <string.h>

#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/tokens/asker.h"
#include "pam_facein/cli/tokens/helper_call.h"
#include "pam_facein/cli/tokens/helpers.h"
#include "pam_facein/cli/ui/json.h"

static void print_member(struct helper_call *call, const char *member, const char *key)
{
    const char *const value = helper_call_value(call, key);

    if (value != NULL)
        json_member(", ", member, value);
}

/* With an Expiration, aws would ask again before each request. */
static bool serve(struct helper_call *call, struct fi_fault *fault)
{
    if (!asker_release(call->store, call->operand, &call->secret, fault))
        return false;
    if (helper_call_value(call, AWS_KEY_ID) == NULL ||
        helper_call_value(call, AWS_SECRET_KEY) == NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s must set " AWS_KEY_ID " and " AWS_SECRET_KEY
                        "; mend it with 'facein secret set'",
                        call->secret.name);
    printf("{\"Version\": 1");
    print_member(call, "AccessKeyId", AWS_KEY_ID);
    print_member(call, "SecretAccessKey", AWS_SECRET_KEY);
    print_member(call, "SessionToken", AWS_TOKEN);
    puts("}");
    return true;
}

int run_aws_helper(const struct cli_call *call)
{
    return helper_call_run(call, "ENTRY", serve);
}
