#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "common/registry/sources.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/keys/registry_walk.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/ui/terminal.h"

#define ID_PREFIX_MIN 8

static bool named_by(const struct fi_credential *credential, const char *name)
{
    const struct fi_key_id_text id = fi_key_id_text(&credential->id);
    struct fi_span digits = fi_span_of(id.text);

    return fi_span_is_caseless(fi_span_trim(fi_span_of(name)), credential->label) ||
           (strlen(name) >= ID_PREFIX_MIN && fi_span_skip_caseless(&digits, name));
}

/* With no name, chooses them all. A name means a key of this host's before the registry command's.
 */
static bool choose(struct fi_credentials *chosen, const struct fi_credentials *all,
                   const char *user, const char *name, struct fi_fault *fault)
{
    for (size_t i = 0; i < all->count; i++) {
        if (name != NULL && all->items[i].from_command && chosen->count > 0 &&
            !chosen->items[0].from_command)
            break;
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

static bool needs_a_key(const struct person *person, const struct service *service,
                        const struct service_state *state)
{
    const bool by_file = service->kind == SERVICE_SSHD && person->has_ssh_keys;
    const bool by_password = state->takes_password && person->has_password;

    return state->only || (state->enabled && !by_password && !by_file);
}

/* Lists the services to which the person has no way in but the chosen keys. */
static void list_dependents(char *names, size_t size, const struct person *person,
                            const struct fi_credentials *chosen)
{
    for (size_t at = 0; service_at(at) != NULL; at++) {
        const struct service *const service = service_at(at);
        struct service_state state;
        struct fi_fault ignored;

        if (!person_uses(person, service) || !service_state_read(&state, service, &ignored) ||
            !needs_a_key(person, service, &state))
            continue;
        const size_t lost = keys_in_force(chosen, service, &state.settings);
        if (lost > 0 && person_keys_for(person->account.name, service, &state.settings) <= lost)
            fi_append(names, size, "%s%s", names[0] != '\0' ? ", " : "", service->name);
    }
}

struct fallout {
    const char *user;
    const struct fi_settings *settings;
    const struct fi_credentials *chosen;
    bool warned;
};

static void warn_of_last_key(struct fallout *fallout, const char *user,
                             const struct fi_credentials *lost)
{
    char names[256] = "";
    struct person person;
    struct fi_fault ignored;

    if (person_load(&person, user, fallout->settings, &ignored))
        list_dependents(names, sizeof names, &person, lost);
    if (names[0] == '\0')
        return;
    cli_warn("warning: this is the last key of %s, and only a key admits them to: %s; enrol "
             "another, or run 'facein disable', before this session ends",
             fi_shown(user).text, names);
    fallout->warned = true;
}

/* Lines are public, so a user may have handed in an administrator's as their own. */
static void warn_of_other_holder(void *context, const char *user,
                                 const struct fi_credentials *theirs)
{
    struct fallout *const fallout = context;
    struct fi_credentials lost = {0};
    struct fi_fault ignored;
    bool ok = strcmp(user, fallout->user) != 0;

    for (size_t i = 0; ok && i < theirs->count; i++) {
        const struct fi_credential *const credential = &theirs->items[i];
        if (credential->revoked || fi_credentials_find(fallout->chosen, &credential->id) == NULL)
            continue;
        cli_warn("warning: %s holds the same key, as \"%s\", and loses it too; to take it from %s "
                 "alone, delete its line instead",
                 fi_shown(user).text, fi_shown(credential->label).text,
                 fi_shown(fallout->user).text);
        fallout->warned = true;
        ok = fi_credentials_add(&lost, credential, &ignored);
    }
    if (lost.count > 0)
        warn_of_last_key(fallout, user, &lost);
    fi_credentials_free(&lost);
}

/* A stolen key must be revocable from a script, so with no terminal this only warns. */
static bool mind_fallout(struct fallout fallout, bool yes, struct fi_fault *fault)
{
    struct registry_walk walk = {.visit = warn_of_other_holder, .context = &fallout};

    warn_of_last_key(&fallout, fallout.user, fallout.chosen);
    if (!registry_walk(&walk, fallout.settings, NULL, fault))
        cli_warn("warning: %s", fault->message);
    return !fallout.warned || yes || !terminal_present() ||
           terminal_confirm("Revoke it all the same?", false) ||
           fi_failf(fault, FI_CANCELLED, "nothing was revoked");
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
    return credential->from_command || fi_registry_remove(registry, user, &credential->id, fault);
}

int run_revoke(const struct cli_call *call)
{
    bool all = false;
    bool yes = false;
    const char *user = NULL;
    const char *key = NULL;
    const struct cli_argument arguments[] = {
        {"USER", "whose key to remove", .value = &user},
        {"[LABEL|ID]", "the key's label, or 8 or more digits of its id", .value = &key},
        {"--all", "remove every key of the user", .flag = &all},
        {"--yes", "do not ask, even after a warning", .flag = &yes},
        {0},
    };
    struct fi_settings settings;
    struct fi_credentials enrolled = {0};
    struct fi_credentials chosen = {0};
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (all == (key != NULL))
        cli_misuse(call, "name either one key or --all");
    bool ok = account_require_root("revoke", &fault) && account_settings(&settings, "", &fault) &&
              fi_sources_load(&enrolled, &settings, user, &damage, &fault) &&
              choose(&chosen, &enrolled, user, key, &fault) &&
              mind_fallout((struct fallout){user, &settings, &chosen, false}, yes, &fault);
    for (size_t i = 0; ok && i < chosen.count; i++)
        ok = revoke_one(settings.registry, user, &chosen.items[i], &fault);
    if (ok && all && damage.outage.reason == FI_REGISTRY_DOWN)
        ok = fi_failf(
            &fault, FI_REGISTRY_DOWN,
            "the registry command's keys were not revoked; run this again when it answers");
    fi_credentials_free(&enrolled);
    fi_credentials_free(&chosen);
    return cli_status(ok, &fault);
}
