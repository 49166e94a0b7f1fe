/* Route ssh: sshd's keyboard-interactive prompt, which 'facein ssh' answers. */
#include "common/channel/prompts.h"
#include "common/verifier/host_keys.h"
#include "pam_facein/module/routes.h"

static bool open_ssh(const struct attempt *attempt, struct fi_fault *fault)
{
    return attempt->caller.is_sshd || fi_fail(fault, FI_NO_ROUTE);
}

/* The answer is the same for every user, so it tells a stranger nothing of who is enrolled. */
static bool skipping_can_only_fail(const struct attempt *attempt)
{
    const void *password = NULL;

    /* An earlier module has asked for the password, which may admit on the next round. */
    if (pam_get_item(attempt->pamh, PAM_AUTHTOK, &password) != PAM_SUCCESS || password != NULL)
        return false;
    return caller_last_route(attempt) == FI_ROUTE_SSH && !attempt->settings.ignore_unenrolled &&
           fallback_is_absent_for_all(attempt->caller.service_name);
}

static bool exchange_ssh(struct exchange *exchange, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    char challenge[FI_LINE_SIZE];
    char prompt[FI_LINE_SIZE] = "";

    if (!fi_host_keys_load(&attempt->host_keys, attempt->settings.host_keys, fault))
        return false;
    if (!fi_challenge_format(exchange->challenge, challenge))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    if (!fi_append(prompt, sizeof prompt, "%s" FI_LOGIN_PROMPT "%s]: ",
                   skipping_can_only_fail(attempt) ? FI_LOGIN_KEY_REQUIRED : "", challenge))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    return exchange_by_prompt(exchange, prompt, fault);
}

const struct route route_ssh = {.open = open_ssh, .exchange = exchange_ssh, .public = true};
