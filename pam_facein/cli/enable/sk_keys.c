/*
 * facein-sk-keys USER KEY, which sshd runs under --allow-sk for each key that a client offers. It
 * prints that key's authorized_keys line if the module would count the key at this moment.
 * The client chooses KEY, which is compared as text and never parsed.
 */
#include <stdio.h>

#include "common/base/clock.h"
#include "common/formats/ssh_key_line.h"
#include "common/registry/sources.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/audit.h"

/* The policy is that of the module's line, so with no line no key counts. */
static bool read_policy(struct fi_settings *settings, struct fi_fault *fault)
{
    const struct fi_service *const sshd = fi_service_named("sshd");
    struct stack stack = {0};
    bool ok = stack_load(&stack, sshd->stacks[0], fault);
    const struct stack_rule *const line = ok ? stack_find(&stack, RULE_FACEIN) : NULL;

    if (line != NULL)
        ok = service_settings(settings, sshd, line->arguments, fault);
    else if (ok)
        ok = fi_failf(fault, FI_BAD_SETTING,
                      "sshd's PAM stack has lost pam_facein.so; run 'facein doctor'");
    stack_free(&stack);
    return ok;
}

static bool is_offered(const struct fi_credential *credential, const char *offered)
{
    struct fi_credential bare = *credential;
    char line[FI_SSH_KEY_LINE_SIZE];
    struct fi_span type, blob;

    bare.always_verify = false;
    bare.expires = 0;
    if (!fi_credential_is_openssh(credential) || !fi_ssh_key_line_format(&bare, line))
        return false;
    struct fi_span rest = fi_span_of(line);
    return fi_span_word(&rest, &type) && fi_span_word(&rest, &blob) &&
           fi_span_is_exactly(blob, offered);
}

/* Gives the key that was offered, if the user has it, even when it does not count. */
static bool find_key(const struct fi_credential **key, const struct fi_credentials *list,
                     const char *offered, const struct fi_damage *damage, struct fi_fault *fault)
{
    const uint32_t today = fi_date_today();

    for (size_t i = 0; i < list->count; i++) {
        if (!is_offered(&list->items[i], offered))
            continue;
        *key = &list->items[i];
        if (fi_credential_counts(*key, FI_ROUTE_SSH_AGENT, today))
            return true;
    }
    if (*key != NULL)
        return fi_fail(fault, (*key)->revoked ? FI_REVOKED : FI_EXPIRED);
    if (damage->outage.reason != FI_REGISTRY_DOWN)
        return fi_failf(fault, FI_UNKNOWN_KEY, "the key that was offered is not this user's");
    *fault = damage->outage;
    return false;
}

/* sshd demands the touch unless a line waives it. Expiry is left out, as it has been judged. */
static bool print_key(struct fi_credential key, const struct fi_settings *settings,
                      struct fi_fault *fault)
{
    char line[FI_SSH_KEY_LINE_SIZE];

    key.always_verify = key.always_verify || settings->verification_required;
    key.expires = 0;
    return (fi_ssh_key_line_format(&key, line) && puts(line) >= 0) ||
           fi_fail(fault, FI_SYSTEM_ERROR);
}

static void log_refusal(const char *user, const struct fi_credential *key,
                        const struct fi_fault *fault)
{
    const struct fi_key_id_text id =
        key != NULL ? fi_key_id_text(&key->id) : (struct fi_key_id_text){""};

    cli_audit("sk-refused",
              (const char *const[]){"reason", fi_reason_info(fault->reason)->token, "user", user,
                                    "key", key != NULL ? key->label : "", "id", id.text, "detail",
                                    fault->message, NULL});
}

static void log_damage(void *user, const char *message)
{
    cli_audit("sk-damage", (const char *const[]){"user", user, "detail", message, NULL});
}

int run_sk_keys(const struct cli_call *call)
{
    if (call->argc != 3) {
        cli_warn("this program is started by sshd, not by hand; see 'facein export'");
        return CLI_MISUSED;
    }
    struct fi_damage damage = {.report = log_damage, .context = call->argv[1]};
    struct fi_credentials list = {0};
    const struct fi_credential *key = NULL;
    struct fi_settings settings = {.verification_required = true};
    struct account account;
    struct fi_fault fault;

    const bool loaded = read_policy(&settings, &fault) &&
                        account_find(&account, call->argv[1], &fault) &&
                        fi_sources_load(&list, &settings, account.name, &damage, &fault);
    if (!loaded || !find_key(&key, &list, call->argv[2], &damage, &fault) || key == NULL ||
        !print_key(*key, &settings, &fault))
        log_refusal(call->argv[1], key, &fault);
    fi_credentials_free(&list);
    return loaded ? CLI_OK : CLI_FAILED;
}
