#include <stdio.h>
#include <string.h>

#include "common/escape.h"
#include "common/registry.h"
#include "common/revoked.h"
#include "pam_facein/cli/keys/commands.h"

#define ID_PREFIX_MIN 8

static bool named_by(const struct fi_credential *credential, const char *name)
{
    const struct fi_key_id_text id = fi_key_id_text(&credential->id);
    struct fi_span digits = fi_span_of(id.text);

    return fi_span_is(fi_span_trim(fi_span_of(name)), credential->label) ||
           (strlen(name) >= ID_PREFIX_MIN && fi_span_skip(&digits, name));
}

/* With no name, chooses them all. */
static bool choose(struct fi_credentials *chosen, const struct fi_credentials *all,
                   const char *user, const char *name, struct fi_fault *fault)
{
    for (size_t i = 0; i < all->count; i++) {
        if ((name == NULL || named_by(&all->items[i], name)) &&
            fi_credentials_find(chosen, &all->items[i].id) == NULL &&
            !fi_credentials_add(chosen, &all->items[i], fault))
            return false;
    }
    if (all->count == 0)
        return fi_failf(fault, FI_BAD_INPUT, "%s has no enrolled key; see 'facein list'",
                        fi_shown(user).text);
    if (name != NULL && chosen->count != 1)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s has %s key with the label or id \"%s\"; take its id from 'facein list'",
                        fi_shown(user).text, chosen->count == 0 ? "no" : "more than one",
                        fi_shown(name).text);
    return true;
}

/* The id is listed first, so that a crash in between leaves the key revoked. */
static bool revoke_one(const char *registry, const char *user,
                       const struct fi_credential *credential, struct fi_fault *fault)
{
    char note[FI_USER_MAX + FI_LABEL_MAX + 2] = "";

    fi_append(note, sizeof note, "%s %s", user, credential->label);
    if (!fi_revoked_add(&credential->id, note, fault))
        return false;
    audit_credential("revoke", user, credential);
    printf("Revoked key \"%s\" of %s (id %s).\n", fi_shown(credential->label).text,
           fi_shown(user).text, fi_key_id_text(&credential->id).text);
    return fi_registry_remove(registry, user, &credential->id, fault);
}

static int run(const struct cli_call *call)
{
    bool all = false;
    const struct cli_option options[] = {{"all", NULL, &all}, {0}};
    const struct cli_operands operands = cli_parse(call, options, 1, 2);
    const char *const user = operands.items[0];
    struct fi_settings settings;
    struct fi_credentials enrolled = {0};
    struct fi_credentials chosen = {0};
    struct fi_fault fault;

    if (all == (operands.count == 2))
        cli_misuse(call, "name either one key or --all");
    bool ok = account_require_root("revoke", &fault) && account_settings(&settings, "", &fault) &&
              account_credentials(&enrolled, &settings, user, NULL, &fault) &&
              choose(&chosen, &enrolled, user, operands.items[1], &fault);
    for (size_t i = 0; ok && i < chosen.count; i++)
        ok = revoke_one(settings.registry, user, &chosen.items[i], &fault);
    fi_credentials_free(&enrolled);
    fi_credentials_free(&chosen);
    return cli_status(ok, &fault);
}

const struct cli_command cli_revoke = {"revoke", "USER LABEL|ID|--all",
                                       "Remove a user's key, for good", run};
