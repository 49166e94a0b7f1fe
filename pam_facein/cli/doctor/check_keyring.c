/* Keyrings and encrypted homes that the login password opens, and whether a key can instead. */
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/registry/keyring_edit.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/keyring/logins.h"
#include "pam_facein/cli/machine/stores.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/stack/outcome.h"
#include "pam_facein/cli/stack/rule.h"

static void report_store(struct findings *findings, const struct store *store, const char *subject,
                         const char *sign)
{
    struct finding *const finding = findings_add(
        findings,
        (struct topic){SEVERITY_RISK, store->is_home ? "encrypted-home" : "keyring", subject},
        "%s (%s) needs the login password: after logging in with a key, %s stays locked",
        store->name, fi_shown(sign).text, store->is_home ? "an encrypted home" : "the keyring");

    finding_remedy(finding, "%s",
                   store->is_home
                       ? "keep the password for login, sshd and the display manager, or see "
                         "--login-password in facein-keyring(1); sudo and screen lockers can use "
                         "the key"
                       : "run 'facein keyring', and the same touch opens it; or type the password "
                         "when the keyring asks");
}

struct survey {
    struct findings *findings;
    bool all_sealed; /* seals are in use, and nobody with a key is known to lack one */
};

static void check_rules(struct findings *findings, const struct stack *stack, bool all_sealed)
{
    const struct stack_rule *const facein = stack_find(stack, RULE_FACEIN);
    const struct stack_rule *const judge = outcome_judge_after_key(stack);

    for (size_t i = 0; !all_sealed && i < stack->count; i++) {
        const char *const module = stack->rules[i].module;

        if (store_of_module(module) != NULL)
            report_store(findings, store_of_module(module), module, module);
    }
    if (judge != NULL && rule_has_argument(facein, "keyring"))
        finding_remedy(
            findings_add(findings, (struct topic){SEVERITY_RISK, "keyring-stack", stack->service},
                         "in %s, %s runs after the key, and may take the keyring's password for "
                         "one that was typed",
                         fi_shown(stack->service).text, fi_shown(judge->module).text),
            "remove the argument keyring from that pam_facein.so line");
}

/* A stack that cannot be read is reported by check_stacks.c. */
static bool check_stack(void *context, const char *name, struct fi_fault *fault)
{
    const struct survey *const survey = context;
    struct stack stack = {0};

    if (stack_load(&stack, name, fault))
        check_rules(survey->findings, &stack, survey->all_sealed);
    stack_free(&stack);
    return true;
}

static void check_logins(struct findings *findings, const struct machine *machine)
{
    for (size_t at = 0; service_at(at) != NULL; at++) {
        const struct fi_service *const service = service_at(at);
        const struct service_state *const state = &machine->states[at];

        if (!fi_service_starts_local_session(service) || !state->enabled ||
            login_withholds_keyring(state) == NULL || !stores_in_stack(service->stacks[0]))
            continue;
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "keyring-login", service->name},
                                    "after logging in to %s with a key, the keyring stays locked",
                                    service->name),
                       "%s", login_withholds_keyring(state));
    }
}

static void check_key(struct findings *findings, const char *user, const struct fi_credential *key,
                      const struct fi_seal *seal)
{
    const struct fi_shown name = fi_shown(user);

    if (seal == NULL)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_NOTE, "keyring-key", user},
                                    "key \"%s\" of %s logs in, but does not open the keyring",
                                    fi_shown(key->label).text, name.text),
                       "plug it in alone, and run 'facein keyring %s'", name.text);
}

static void check_seals(struct findings *findings, const struct machine *machine, const char *user,
                        const struct fi_keyring *keyring)
{
    struct fi_credentials keys = {0};
    struct fi_fault ignored;

    for (size_t i = 0; i < keyring->count; i++) {
        if (keyring->seals[i].login_password)
            finding_remedy(
                findings_add(findings, (struct topic){SEVERITY_RISK, "keyring-password", user},
                             "the login password of %s is sealed to a key and handed over at each "
                             "login, where a process of theirs can catch it",
                             fi_shown(user).text),
                "give the account another password as root, or none with 'facein "
                "forget-password'; then run 'facein keyring' again");
    }
    /* A registry that cannot be read is reported by check_registry.c. */
    if (user_keys_load(&keys, &machine->settings, user, &(struct fi_damage){0}, &ignored)) {
        for (size_t i = 0; i < keys.count; i++) {
            if (fi_credential_counts(&keys.items[i], FI_ROUTE_LOCAL, fi_date_today()))
                check_key(findings, user, &keys.items[i],
                          fi_keyring_find(keyring, &keys.items[i].id));
        }
    }
    fi_credentials_free(&keys);
}

static void check_person(struct survey *survey, const struct machine *machine,
                         const struct person *person, bool any_seal)
{
    const struct account *const account = &person->account;
    struct findings *const findings = survey->findings;
    struct fi_keyring keyring = {0};
    struct fi_fault fault;
    struct fi_path sign;

    if (any_seal && !fi_keyring_load(&keyring, account->name, &fault))
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_FAULT, "keyring-seal", account->name},
                                    "%s", fault.message),
                       "logins go on meanwhile, and leave the keyring locked");
    if (keyring.count > 0)
        check_seals(findings, machine, account->name, &keyring);
    else if (person->keys > 0)
        survey->all_sealed = false;
    for (const struct store *store = stores; store->name != NULL; store++) {
        /* systemd-homed asks for its password itself. */
        if ((keyring.count == 0 || store->module == NULL) &&
            store_is_in_home(store, account, &sign))
            report_store(findings, store, account->name, sign.text);
    }
}

void check_keyring(struct findings *findings, const struct machine *machine)
{
    const bool any_seal = fi_keyring_in_use();
    struct survey survey = {findings, any_seal};
    struct fi_fault fault;

    /* Only root can read a seal, and anyone else is told to run the doctor as root. */
    for (size_t i = 0; i < machine->people.count && (!any_seal || geteuid() == 0); i++)
        check_person(&survey, machine, &machine->people.items[i], any_seal);
    if (!stack_each_name(check_stack, &survey, &fault))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "unchecked", "stacks"},
                                    "%s", fault.message),
                       "mend what the message names, and run the doctor again");
    if (any_seal)
        check_logins(findings, machine);
}
