/* facein rename: a label in the registry as root, and in one's own keys file as anybody. */
#include <stdio.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/holdings.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/ssh/client_keys.h"

struct renaming {
    struct account account;
    const char *name;         /* the old label, or the start of the id */
    struct fi_credential key; /* with its new label; its id is set once it is found */
    struct holdings holdings;
    struct fi_credentials own; /* the keys file's, if the account is the caller's */
};

/* Counts a key once, however many lines it has. */
static void consider(struct renaming *renaming, const struct fi_credential *key, size_t *found)
{
    if (!key_is_named(key, renaming->name) ||
        (*found > 0 && fi_key_id_equal(&key->id, &renaming->key.id)))
        return;
    renaming->key.id = key->id;
    ++*found;
}

static bool find_key(struct renaming *renaming, struct fi_fault *fault)
{
    size_t found = 0;

    for (size_t i = 0; i < renaming->own.count; i++)
        consider(renaming, &renaming->own.items[i], &found);
    const bool is_own = found > 0;
    for (size_t i = 0; !is_own && i < renaming->holdings.count; i++)
        consider(renaming, &renaming->holdings.items[i].key, &found);
    return found == 1 ||
           fi_failf(fault, FI_BAD_INPUT, "%s has %s key with the label or id \"%s\"; %s",
                    fi_shown(renaming->account.name).text, found == 0 ? "no" : "more than one",
                    fi_shown(renaming->name).text,
                    found > 0 ? "take its id from 'facein list'"
                              : "see 'facein status', and leave out sudo for a line from keygen");
}

static bool leaves_label_free(const struct renaming *renaming, const struct fi_credential *other,
                              struct fi_fault *fault)
{
    return fi_key_id_equal(&other->id, &renaming->key.id) ||
           !fi_span_is_caseless(fi_span_of(other->label), renaming->key.label) ||
           fi_failf(fault, FI_BAD_INPUT, "%s already has a key labelled \"%s\"; choose another",
                    fi_shown(renaming->account.name).text, fi_shown(other->label).text);
}

static bool relabel_in(void *context, const struct fi_credentials *list,
                       struct fi_credential *relabelled, struct fi_fault *fault)
{
    const struct renaming *const renaming = context;
    const struct fi_credential *const key = fi_credentials_find(list, &renaming->key.id);

    for (size_t i = 0; i < list->count; i++) {
        if (!leaves_label_free(renaming, &list->items[i], fault))
            return false;
    }
    if (key == NULL)
        return fi_failf(fault, FI_BAD_INPUT, "the key's line has gone meanwhile");
    *relabelled = *key;
    return fi_credential_set_label(relabelled, fi_span_of(renaming->key.label), fault);
}

static bool rename_own(struct renaming *renaming, struct fi_fault *fault)
{
    struct fi_credential relabelled;
    struct fi_path path;

    if (!relabel_in(renaming, &renaming->own, &relabelled, fault) ||
        !client_keys_path(&path, fault) || !client_keys_relabel(&relabelled, fault))
        return false;
    printf("The key is now \"%s\" in %s.\n", fi_shown(relabelled.label).text,
           fi_shown(path.text).text);
    return true;
}

static bool rename_enrolled(struct renaming *renaming, const struct holding *holding,
                            struct fi_fault *fault)
{
    const struct fi_key_id_text id = fi_key_id_text(&holding->key.id);

    if (holding->key.from_command)
        return fi_failf(fault, FI_BAD_INPUT,
                        "the label \"%s\" comes from the registry command; change it at its source",
                        fi_shown(holding->key.label).text);
    if (geteuid() != 0)
        return fi_failf(fault, FI_NO_PERMISSION,
                        "only root can change the label \"%s\" in this machine's registry; run "
                        "this with sudo",
                        fi_shown(holding->key.label).text);
    if (!fi_registry_relabel(holding->registry, holding->file.text, relabel_in, renaming, fault))
        return false;
    cli_audit("rename",
              (const char *const[]){"user", renaming->account.name, "key", renaming->key.label,
                                    "was", holding->key.label, "id", id.text, NULL});
    printf("Key \"%s\" of %s is now \"%s\".\n", fi_shown(holding->key.label).text,
           fi_shown(renaming->account.name).text, fi_shown(renaming->key.label).text);
    return true;
}

/* A copy that cannot be changed from here is only a warning, if another has been. */
static bool rename_everywhere(struct renaming *renaming, struct fi_fault *fault)
{
    const struct holdings *const holdings = &renaming->holdings;
    bool renamed = fi_credentials_find(&renaming->own, &renaming->key.id) != NULL;
    struct fi_fault left = {0};
    bool is_left = false;

    for (size_t i = 0; i < holdings->count; i++) {
        if (!leaves_label_free(renaming, &holdings->items[i].key, fault))
            return false;
    }
    if (renamed && !rename_own(renaming, fault))
        return false;
    for (size_t i = 0; i < holdings->count; i++) {
        const struct holding *const holding = &holdings->items[i];

        if (!fi_key_id_equal(&holding->key.id, &renaming->key.id))
            continue;
        if (rename_enrolled(renaming, holding, fault)) {
            renamed = true;
        } else if (holding->key.from_command || geteuid() != 0) {
            left = *fault;
            is_left = true;
        } else {
            return false;
        }
    }
    if (renamed && is_left)
        cli_warn("warning: %s", left.message);
    *fault = left;
    return renamed;
}

int run_rename(const struct cli_call *call)
{
    struct renaming renaming = {0};
    const char *user = NULL;
    const char *label = NULL;
    const struct cli_argument arguments[] = {
        {"[USER]", "whose key it is (default: you, or who ran sudo)", .value = &user},
        {"OLD", "the key's label, or 8 or more digits of its id", .value = &renaming.name},
        {"NEW", "its new label", .value = &label},
        {0},
    };
    struct fi_settings settings;
    struct fi_fault fault;

    cli_parse(call, arguments);
    renaming.holdings.settings = &settings;
    const bool ok =
        fi_credential_set_label(&renaming.key, fi_span_of(label), &fault) &&
        account_find(&renaming.account, user, &fault) && account_settings(&settings, "", &fault) &&
        (renaming.account.uid != geteuid() || client_keys_read(&renaming.own, &fault)) &&
        holdings_load(&renaming.holdings, renaming.account.name, cli_report_damage, &fault) &&
        find_key(&renaming, &fault) && rename_everywhere(&renaming, &fault);
    holdings_free(&renaming.holdings);
    fi_credentials_free(&renaming.own);
    return cli_status(ok, &fault);
}
