#include <stdio.h>
#include <string.h>

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/registry/keyring_edit.h"
#include "common/registry/registry_edit.h"
#include "common/web/notice_topic.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/keys/holdings.h"
#include "pam_facein/cli/keys/registry_walk.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/ui/terminal.h"

/* With no name, chooses all that fit. A name means a key of this host's before the command's. */
static bool choose(struct fi_credentials *chosen, const struct holdings *holdings, const char *name,
                   struct fi_fault *fault)
{
    for (int commands = 0; commands <= 1 && (name == NULL || chosen->count == 0); commands++) {
        for (size_t i = 0; i < holdings->count && chosen->count < FI_CREDENTIALS_MAX; i++) {
            const struct fi_credential *const key = &holdings->items[i].key;

            if (key->from_command == commands && (name == NULL || key_is_named(key, name)) &&
                fi_credentials_find(chosen, &key->id) == NULL &&
                !fi_credentials_add(chosen, key, fault))
                return false;
        }
    }
    return true;
}

/* A source that cannot be read may well hold the key, and the list overrides every source. */
static bool choose_unseen(struct fi_credentials *chosen, const char *name, struct fi_fault *fault)
{
    struct fi_credential key = {.suite = &fi_es256, .label = "unseen", .from_command = true};

    return !fi_hex_decode(key.id.bytes, sizeof key.id.bytes, fi_span_trim(fi_span_of(name))) ||
           fi_credentials_add(chosen, &key, fault);
}

static bool check_choice(const struct fi_credentials *chosen, const struct holdings *holdings,
                         const char *name, struct fi_fault *fault)
{
    const struct fi_shown user = fi_shown(holdings->user.text);
    struct account account;
    struct fi_fault ignored;

    if (chosen->count == 0 && holdings->incomplete)
        return fi_failf(fault, FI_REGISTRY_DOWN,
                        "nothing was revoked, as not all keys of %s could be read; mend that, or "
                        "name the key by all %zu digits of its id",
                        user.text, FI_KEY_ID_DIGITS);
    if (chosen->count == 0 && holdings->count == 0)
        return fi_failf(fault, FI_BAD_INPUT, "nothing was revoked, as %s %s; see 'facein list'",
                        user.text,
                        account_find(&account, holdings->user.text, &ignored)
                            ? "has no enrolled key"
                            : "is no user here, and no key is filed under that name");
    if (name != NULL && chosen->count != 1)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s has %s key with the label or id \"%s\"; take its id from 'facein list'",
                        user.text, chosen->count == 0 ? "no" : "more than one",
                        fi_shown(name).text);
    return true;
}

static bool needs_a_key(const struct person *person, const struct fi_service *service,
                        const struct service_state *state)
{
    const bool by_file = service->kind == FI_SERVICE_SSHD && person->has_ssh_keys;
    const bool by_password = state->takes_password && person->has_password;

    return state->only || (state->enabled && !by_password && !by_file);
}

/* Lists the services to which the person has no way in but the chosen keys. */
static void list_dependents(char *names, size_t size, const struct person *person,
                            const struct fi_credentials *chosen)
{
    for (size_t at = 0; service_at(at) != NULL; at++) {
        const struct fi_service *const service = service_at(at);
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
    const struct holdings *holdings;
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
    bool ok = !holdings_include_file(fallout->holdings, user);

    for (size_t i = 0; ok && i < theirs->count; i++) {
        const struct fi_credential *const credential = &theirs->items[i];
        if (credential->revoked || fi_credentials_find(fallout->chosen, &credential->id) == NULL)
            continue;
        cli_warn("warning: %s holds the same key, as \"%s\", and loses it too; to take it from %s "
                 "alone, delete its line instead",
                 fi_shown(user).text, fi_shown(credential->label).text,
                 fi_shown(fallout->holdings->user.text).text);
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

    warn_of_last_key(&fallout, fallout.holdings->user.text, fallout.chosen);
    if (!registry_walk(&walk, fallout.settings, NULL, fault))
        cli_warn("warning: %s", fault->message);
    return !fallout.warned || yes || !terminal_present() ||
           terminal_confirm("Revoke it all the same?", false) ||
           fi_failf(fault, FI_CANCELLED, "nothing was revoked");
}

static void unseal_keyring(const struct fi_credential *key)
{
    struct fi_fault fault;
    size_t dropped;

    if (!fi_keyring_drop_key(&key->id, &dropped, &fault))
        cli_warn("warning: a keyring's password may still be sealed to it: %s", fault.message);
    if (dropped > 0)
        puts("It no longer opens the keyring.");
}

/* The topic stays, since another phone of the user's may listen on it. */
static void warn_of_notifications(const char *user)
{
    struct fi_web_topic topic;
    struct fi_fault ignored;

    if (fi_notice_topic_load(&topic, user, &ignored) && topic.text[0] != '\0')
        cli_warn("warning: that phone can still read the commands of %s in notifications; to stop "
                 "them, remove " FI_NOTICE_DIRECTORY "/%s",
                 fi_shown(user).text, fi_shown(user).text);
}

/* The id is listed first, so that a crash in between leaves the key revoked. */
static bool revoke_one(const struct holdings *holdings, const struct fi_credential *key)
{
    const char *const user = holdings->user.text;
    const struct fi_key_id_text id = fi_key_id_text(&key->id);
    char note[FI_USER_MAX + FI_LABEL_MAX + 2] = "";
    struct fi_fault unlisted, kept;

    fi_append(note, sizeof note, "%s %s", user, key->label);
    const bool listed = fi_revoked_add(&key->id, note, &unlisted);
    const enum removal removal = holdings_remove(holdings, &key->id, &kept);
    if (listed || removal == REMOVED_EVERYWHERE)
        audit_credential("revoke", user, key);
    if (listed)
        printf("Revoked key \"%s\" of %s (id %s).\n", fi_shown(key->label).text,
               fi_shown(user).text, id.text);
    else
        cli_warn("%s", unlisted.message);
    if (removal == NOT_REMOVED)
        cli_warn("%sits line stays: %s", listed ? "warning: it admits nobody now, but " : "",
                 kept.message);
    if (!listed)
        cli_warn("key \"%s\" %s %s, and is NOT on the revoked list; mend the above, then add the "
                 "line %s to " FI_REVOKED_PATH,
                 fi_shown(key->label).text,
                 removal == REMOVED_EVERYWHERE ? "was removed from the registry of"
                                               : "STILL ADMITS",
                 fi_shown(user).text, id.text);
    unseal_keyring(key);
    if (fi_credential_is_web(key))
        warn_of_notifications(user);
    return listed;
}

/* Goes on past a failure, so that as few keys as possible stay in use. */
static bool revoke_chosen(const struct holdings *holdings, const struct fi_credentials *chosen,
                          struct fi_fault *fault)
{
    bool ok = true;

    for (size_t i = 0; i < chosen->count; i++)
        ok = revoke_one(holdings, &chosen->items[i]) && ok;
    return ok || fi_failf(fault, FI_FILE_UNWRITABLE, "the revocation is not complete");
}

/* Lines past a user's limit of keys come to count as the ones before them go. */
static bool revoke_the_rest(struct holdings *holdings, const char *typed, struct fi_fault *fault)
{
    struct fi_credentials rest = {0};
    bool ok = true;

    for (bool found = true; ok && found;) {
        ok = holdings_load(holdings, typed, NULL, fault);
        for (size_t i = 0; ok && i < holdings->count && rest.count < FI_CREDENTIALS_MAX; i++) {
            const struct fi_credential *const key = &holdings->items[i].key;

            if (!key->revoked && fi_credentials_find(&rest, &key->id) == NULL)
                ok = fi_credentials_add(&rest, key, fault);
        }
        found = rest.count > 0;
        ok = ok && revoke_chosen(holdings, &rest, fault);
        fi_credentials_free(&rest);
    }
    return ok;
}

static bool list_is_sound(void)
{
    struct fi_fault fault;
    const bool sound = fi_revoked_apply(&(struct fi_credentials){0}, &fault);

    if (!sound)
        cli_warn("warning: %s", fault.message);
    return sound;
}

static void tell_other_ways_in(const char *user, const struct fi_settings *settings)
{
    char ways[1024] = "";
    struct person person;
    struct fi_fault ignored;

    if (!person_load(&person, user, settings, &ignored))
        return;
    for (size_t at = 0; service_at(at) != NULL; at++) {
        const struct fi_service *const service = service_at(at);
        struct service_state state;

        if (!service_installed(service) || !person_uses(&person, service) ||
            (service_state_read(&state, service, &ignored) && state.only))
            continue;
        const bool by_file =
            service->kind == FI_SERVICE_SSHD && (person.has_ssh_keys || person.ssh_keys_unknown);
        const bool by_password =
            state.takes_password && (person.has_password || person.password_unknown);
        if (by_file || by_password)
            fi_append(ways, sizeof ways, "%s%s (%s%s%s)", ways[0] != '\0' ? ", " : "",
                      service->name, by_password ? "password" : "",
                      by_password && by_file ? " or " : "", by_file ? "SSH key file" : "");
    }
    if (ways[0] != '\0')
        cli_warn("warning: %s can still get in without a key: %s; to shut the account, run "
                 "'usermod --expiredate 1 %s' and end its sessions",
                 fi_shown(user).text, ways, fi_shown(user).text);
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
    struct holdings holdings = {0};
    struct fi_credentials chosen = {0};
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (all == (key != NULL))
        cli_misuse(call, "name either one key or --all");
    if (!account_require_root("revoke", &fault) || !fi_registry_name_valid(user, &fault))
        return cli_status(false, &fault);
    /* A mistake in the settings must not keep a stolen key in the registry. */
    if (!account_settings(&settings, "", &fault)) {
        cli_warn("warning: %s", fault.message);
        fi_settings_default(&settings);
        holdings.incomplete = true;
    }
    holdings.settings = &settings;
    bool ok =
        holdings_load(&holdings, user, cli_report_damage, &fault) &&
        choose(&chosen, &holdings, key, &fault) &&
        (all || chosen.count > 0 || !holdings.incomplete || choose_unseen(&chosen, key, &fault)) &&
        check_choice(&chosen, &holdings, key, &fault);
    const bool sound = ok && list_is_sound();
    ok = ok &&
         (!sound ||
          mind_fallout((struct fallout){&holdings, &settings, &chosen, false}, yes, &fault)) &&
         revoke_chosen(&holdings, &chosen, &fault) &&
         (!all || !sound || revoke_the_rest(&holdings, user, &fault));
    if (ok && all && holdings.incomplete)
        ok = fi_failf(&fault, FI_REGISTRY_DOWN,
                      "the keys that could not be read were not revoked; mend the above, and run "
                      "this again");
    if (ok && (all || person_keys(holdings.user.text, &settings) == 0))
        tell_other_ways_in(holdings.user.text, &settings);
    holdings_free(&holdings);
    fi_credentials_free(&chosen);
    return cli_status(ok, &fault);
}
