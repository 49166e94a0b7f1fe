#include "pam_facein/cli/machine/people.h"

#include <pwd.h>
#include <shadow.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "pam_facein/cli/machine/doas.h"
#include "pam_facein/cli/machine/home.h"
#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ui/command.h"

#define FIRST_PERSON 1000
#define NOBODY 65534

/* With no shadow entry, "x" or SSSD's "*" may stand for a password that is kept elsewhere. */
static enum answer password_in(const char *field, const char *shadow)
{
    const char *const hash = strcmp(field, "x") == 0 && shadow != NULL ? shadow : field;

    if (strcmp(hash, "x") == 0 || (strcmp(hash, "*") == 0 && shadow == NULL))
        return ANSWER_UNKNOWN;
    return hash[0] != '*' && hash[0] != '!' ? ANSWER_YES : ANSWER_NO;
}

static enum answer password_of(const struct account *account)
{
    struct roster_hash shadow;

    return password_in(account->password_field,
                       roster_shadow(&shadow, account->name) ? shadow.start : NULL);
}

/* This asks afresh, as its callers change passwords. */
bool person_has_password(const char *name)
{
    struct account account;
    struct fi_fault ignored;

    if (!account_find(&account, name, &ignored))
        return false;
    const struct spwd *const shadow = getspnam(account.name);
    return password_in(account.password_field, shadow != NULL ? shadow->sp_pwdp : NULL) ==
           ANSWER_YES;
}

static bool in_administrators_group(const struct account *account)
{
    static const char *const names[] = {"sudo", "wheel", "admin"};

    for (size_t i = 0; i < FI_COUNT(names); i++) {
        gid_t id = 0;

        if (roster_group_named(&id, names[i]) &&
            (id == account->gid || roster_group_lists(names[i], account->name)))
            return true;
    }
    return false;
}

static bool serves(const struct fi_credential *key, const struct fi_service *service,
                   const struct fi_settings *settings)
{
    const struct fi_routes routes = routes_in_use(service, settings);
    const enum fi_route *route = routes.order;

    if (settings->admits_sk && fi_credential_is_openssh(key))
        return true;
    while (*route != FI_ROUTE_NONE && !fi_credential_serves(key, *route))
        route++;
    return *route != FI_ROUTE_NONE && fi_credential_suits_page(key, settings->page.origin);
}

size_t keys_in_force(const struct fi_credentials *list, const struct fi_service *service,
                     const struct fi_settings *settings)
{
    const uint32_t today = fi_date_today();
    size_t count = 0;

    for (size_t i = 0; i < list->count; i++) {
        const struct fi_credential *const key = &list->items[i];

        if (!key->revoked && !fi_credential_expired(key, today) &&
            fi_credentials_find(list, &key->id) == key &&
            (service == NULL || serves(key, service, settings)))
            count++;
    }
    return count;
}

/* A registry that cannot be read admits nobody, so it counts as no keys. */
size_t person_keys_for(const char *name, const struct fi_service *service,
                       const struct fi_settings *settings)
{
    struct fi_credentials list = {0};
    struct fi_damage damage = {0};
    struct fi_fault ignored;
    const size_t count = user_keys_load(&list, settings, name, &damage, &ignored)
                             ? keys_in_force(&list, service, settings)
                             : 0;

    fi_credentials_free(&list);
    return count;
}

size_t person_keys(const char *name, const struct fi_settings *settings)
{
    return person_keys_for(name, NULL, settings);
}

size_t person_sk_keys(const char *name, const struct fi_settings *settings)
{
    struct fi_settings by_stock_agent = *settings;

    by_stock_agent.routes = (struct fi_routes){{FI_ROUTE_SSH_AGENT}};
    return person_keys_for(name, fi_service_named("sudo"), &by_stock_agent);
}

void people_count_keys_for(struct people *people, const struct fi_service *service,
                           const struct fi_settings *settings)
{
    for (size_t i = 0; i < people->count; i++)
        people->items[i].keys = person_keys_for(people->items[i].account.name, service, settings);
    const struct fi_fault *const outage = user_keys_outage(settings);
    if (outage != NULL && !people->outage_told)
        cli_warn("warning: the registry command failed and was not asked again, so keys that only "
                 "it knows are not counted: %s",
                 outage->message);
    people->outage_told |= outage != NULL;
}

static enum answer uses_sudo(const struct account *account)
{
    if (account->uid != 0 && in_administrators_group(account))
        return ANSWER_YES;
    if (geteuid() != 0)
        return ANSWER_NO;
    return (account->uid == 0 ? people_ask_sudo(sudo_asks_for_another) : sudo_admits(account))
        .answer;
}

static enum answer uses_doas(const struct account *account)
{
    return geteuid() == 0 && account->uid != 0 ? doas_admits(account).answer : ANSWER_NO;
}

static size_t local_keys(const char *name, const struct fi_settings *settings)
{
    struct fi_settings local = *settings;

    local.registry_command[0] = '\0';
    return person_keys(name, &local);
}

static bool can_use_a_shell(const struct account *account)
{
    return account->uid == 0 || account->has_shell;
}

static void describe(struct person *person, const struct fi_settings *settings)
{
    const struct account *const account = &person->account;
    const enum answer password = geteuid() == 0 ? password_of(account) : ANSWER_NO;
    const enum answer ssh_keys = home_has_ssh_keys(account);

    person->has_password = password == ANSWER_YES;
    person->password_unknown = password == ANSWER_UNKNOWN;
    person->has_ssh_keys = ssh_keys == ANSWER_YES;
    person->ssh_keys_unknown = ssh_keys == ANSWER_UNKNOWN;
    person->uses_sudo = person->no_shell ? ANSWER_NO : uses_sudo(account);
    const bool elevates =
        person->uses_sudo == ANSWER_YES || (!person->no_shell && uses_doas(account) == ANSWER_YES);
    person->keys = account->uid == 0 || elevates ? person_keys(account->name, settings)
                                                 : local_keys(account->name, settings);
    person->administrator = account->uid == 0 ? person->has_password || person->keys > 0 : elevates;
}

bool person_load(struct person *person, const char *name, const struct fi_settings *settings,
                 struct fi_fault *fault)
{
    *person = (struct person){0};
    if (!account_find(&person->account, name, fault))
        return false;
    describe(person, settings);
    person->keys = person_keys(person->account.name, settings);
    return true;
}

static bool list_accounts(struct people *people, struct fi_fault *fault)
{
    bool ok = true;

    setpwent();
    for (const struct passwd *entry = getpwent(); ok && entry != NULL; entry = getpwent()) {
        struct person *const grown = reallocarray(people->items, people->count + 1, sizeof *grown);
        if (grown == NULL) {
            ok = fi_fail(fault, FI_NO_MEMORY);
            continue;
        }
        const struct account account = account_of(entry);
        people->items = grown;
        people->items[people->count++] =
            (struct person){.account = account, .no_shell = !can_use_a_shell(&account)};
    }
    endpwent();
    return ok;
}

bool people_find_locked_with_ssh_keys(struct account *account)
{
    struct people people = {0};
    struct roster_hash shadow;
    struct fi_fault ignored;
    bool found = false;

    list_accounts(&people, &ignored);
    for (size_t i = 0; !found && i < people.count; i++) {
        *account = people.items[i].account;
        found = roster_shadow(&shadow, account->name) && shadow.start[0] == '!' &&
                home_has_ssh_keys(account) != ANSWER_NO;
    }
    people_free(&people);
    return found;
}

static bool may_log_in(const struct person *person)
{
    const uid_t uid = person->account.uid;
    const bool is_persons = uid >= FIRST_PERSON && uid != NOBODY;

    return uid == 0 || (is_persons && (!person->no_shell || person->ssh_keys_unknown)) ||
           person->has_password || person->has_ssh_keys || person->keys > 0;
}

bool people_load(struct people *people, const struct fi_settings *settings, struct fi_fault *fault)
{
    struct account invoker;
    size_t kept = 0;

    /* The first failure ends the asking, and the caller's own keys matter most. */
    if (account_find(&invoker, NULL, fault))
        person_keys(invoker.name, settings);
    if (!list_accounts(people, fault))
        return false;
    for (size_t i = 0; i < people->count; i++) {
        describe(&people->items[i], settings);
        if (may_log_in(&people->items[i]))
            people->items[kept++] = people->items[i];
    }
    people->count = kept;
    return true;
}

static void ask_for(const struct account *account, sudo_inquiry *admits, sudo_inquiry *inquiry,
                    struct sudoers_verdict *verdict, size_t *asked)
{
    if (account->uid == 0 || verdict->answer == ANSWER_YES || admits(account).answer == ANSWER_NO)
        return;
    *verdict = sudo_either(*verdict, inquiry(account));
    ++*asked;
}

static struct sudoers_verdict ask_for_all(sudo_inquiry *admits, sudo_inquiry *inquiry)
{
    struct sudoers_verdict verdict = {.answer = ANSWER_UNKNOWN};
    struct people people = {0};
    struct account invoker;
    struct fi_fault ignored;
    size_t asked = 0;

    if (list_accounts(&people, &verdict.doubt))
        verdict.answer = ANSWER_NO;
    /* A directory may not list its accounts. */
    if (account_find(&invoker, NULL, &ignored))
        ask_for(&invoker, admits, inquiry, &verdict, &asked);
    for (size_t i = 0; i < people.count; i++) {
        if (!people.items[i].no_shell)
            ask_for(&people.items[i].account, admits, inquiry, &verdict, &asked);
    }
    people_free(&people);
    return asked > 0 ? verdict : sudo_either(verdict, inquiry(&(struct account){.name = "root"}));
}

struct sudoers_verdict people_ask_sudo(sudo_inquiry *inquiry)
{
    return ask_for_all(sudo_admits, inquiry);
}

struct sudoers_verdict people_ask_doas(sudo_inquiry *inquiry)
{
    return ask_for_all(doas_admits, inquiry);
}

void people_free(struct people *people)
{
    free(people->items);
    *people = (struct people){0};
}

bool person_is_unrestricted(const struct person *person, const struct fi_service *service)
{
    const struct account *const account = &person->account;

    if (account->uid == 0)
        return true;
    const bool by_doas = doas_admits_to_all(account).answer == ANSWER_YES;
    if (service_is_doas(service))
        return by_doas;
    const bool by_sudo = sudo_admits_to_all(account).answer == ANSWER_YES;
    if (service->kind == FI_SERVICE_SUDO)
        return by_sudo;
    /* With no rule that is known to be theirs, their group has made them an administrator. */
    return by_sudo || by_doas ||
           (sudo_admits(account).answer != ANSWER_YES && uses_doas(account) != ANSWER_YES);
}

bool person_uses(const struct person *person, const struct fi_service *service)
{
    if (person->no_shell)
        return service->kind == FI_SERVICE_SSHD;
    if (service_is_doas(service) && geteuid() == 0)
        return uses_doas(&person->account) != ANSWER_NO;
    switch (service->kind) {
    case FI_SERVICE_SUDO:
        return person->uses_sudo != ANSWER_NO;
    case FI_SERVICE_ELEVATES:
        return person->administrator && person->account.uid != 0;
    case FI_SERVICE_GREETER:
    case FI_SERVICE_LOCKER:
        return person->account.uid != 0;
    default:
        return true;
    }
}
