/* Route ssh: sshd's keyboard-interactive prompt, which 'facein ssh' answers. */
#include "common/host_keys.h"
#include "pam_facein/module/routes.h"

static bool open_ssh(const struct attempt *attempt, struct fi_fault *fault)
{
    return attempt->caller.is_sshd || fi_fail(fault, FI_NO_ROUTE);
}

static bool exchange_ssh(struct exchange *exchange, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;
    char challenge[FI_LINE_SIZE];
    char prompt[FI_LINE_SIZE] = "";

    if (!fi_host_keys_load(&attempt->host_keys, attempt->settings.host_keys, fault))
        return false;
    if (!fi_challenge_format(exchange->challenge, challenge) ||
        !fi_append(
            prompt, sizeof prompt,
            "To log in with your security key run 'facein ssh'; Enter skips [%s]: ", challenge))
        return fi_fail(fault, FI_SYSTEM_ERROR);
    return exchange_by_prompt(exchange, prompt, fault);
}

const struct route route_ssh = {.open = open_ssh, .exchange = exchange_ssh, .public = true};
