#include "pam_facein/cli/machine/people.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <shadow.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/registry/sources.h"
#include "pam_facein/cli/machine/doas.h"

#define FIRST_PERSON 1000
#define NOBODY 65534

static bool has_login_shell(const struct passwd *entry)
{
    static const char *const refusals[] = {"nologin", "false", "true", "sync", "shutdown", "halt"};
    const char *const slash = strrchr(entry->pw_shell, '/');

    for (size_t i = 0; slash != NULL && i < FI_COUNT(refusals); i++) {
        if (strcmp(slash + 1, refusals[i]) == 0)
            return false;
    }
    return true;
}

/* With no shadow entry, "x" or SSSD's "*" may stand for a password that is kept elsewhere. */
static enum answer password_of(const char *name)
{
    const struct passwd *const entry = getpwnam(name);

    if (entry == NULL)
        return ANSWER_UNKNOWN;
    const struct spwd *const shadow = strcmp(entry->pw_passwd, "x") == 0 ? getspnam(name) : NULL;
    const char *const hash = shadow != NULL ? shadow->sp_pwdp : entry->pw_passwd;
    if (strcmp(hash, "x") == 0 || (strcmp(hash, "*") == 0 && getspnam(name) == NULL))
        return ANSWER_UNKNOWN;
    return hash[0] != '*' && hash[0] != '!' ? ANSWER_YES : ANSWER_NO;
}

bool person_has_password(const char *name)
{
    return password_of(name) == ANSWER_YES;
}

static bool in_administrators_group(const struct account *account)
{
    static const char *const names[] = {"sudo", "wheel", "admin"};

    for (size_t i = 0; i < FI_COUNT(names); i++) {
        const struct group *const group = getgrnam(names[i]);

        if (group != NULL && group->gr_gid == account->gid)
            return true;
        for (size_t m = 0; group != NULL && group->gr_mem[m] != NULL; m++) {
            if (strcmp(group->gr_mem[m], account->name) == 0)
                return true;
        }
    }
    return false;
}

static enum answer ssh_keys_of(const struct account *account)
{
    struct stat status;

    if (stat(fi_path_in(account->home, ".ssh/authorized_keys").text, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? ANSWER_NO : ANSWER_UNKNOWN;
    return status.st_size > 0 ? ANSWER_YES : ANSWER_NO;
}

static bool serves(const struct fi_credential *key, const struct service *service,
                   const struct fi_settings *settings)
{
    const struct fi_routes routes = fi_service_routes(service, settings);
    const enum fi_route *route = routes.order;

    while (*route != FI_ROUTE_NONE && !fi_credential_serves(key, *route))
        route++;
    return *route != FI_ROUTE_NONE;
}

size_t keys_in_force(const struct fi_credentials *list, const struct service *service,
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
size_t person_keys_for(const char *name, const struct service *service,
                       const struct fi_settings *settings)
{
    struct fi_credentials list = {0};
    struct fi_damage damage = {0};
    struct fi_fault ignored;
    const size_t count = fi_sources_load(&list, settings, name, &damage, &ignored)
                             ? keys_in_force(&list, service, settings)
                             : 0;

    fi_credentials_free(&list);
    return count;
}

size_t person_keys(const char *name, const struct fi_settings *settings)
{
    return person_keys_for(name, NULL, settings);
}

void people_count_keys_for(struct people *people, const struct service *service,
                           const struct fi_settings *settings)
{
    for (size_t i = 0; i < people->count; i++)
        people->items[i].keys = person_keys_for(people->items[i].account.name, service, settings);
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

static void describe(struct person *person, const struct fi_settings *settings)
{
    const struct account *const account = &person->account;
    const enum answer password = geteuid() == 0 ? password_of(account->name) : ANSWER_NO;
    const enum answer ssh_keys = ssh_keys_of(account);

    person->has_password = password == ANSWER_YES;
    person->password_unknown = password == ANSWER_UNKNOWN;
    person->has_ssh_keys = ssh_keys == ANSWER_YES;
    person->ssh_keys_unknown = ssh_keys == ANSWER_UNKNOWN;
    person->keys = person_keys(account->name, settings);
    person->uses_sudo = uses_sudo(account);
    person->administrator =
        account->uid == 0 ? person->has_password || person->keys > 0
                          : person->uses_sudo == ANSWER_YES || uses_doas(account) == ANSWER_YES;
}

bool person_load(struct person *person, const char *name, const struct fi_settings *settings,
                 struct fi_fault *fault)
{
    *person = (struct person){0};
    if (!account_find(&person->account, name, fault))
        return false;
    describe(person, settings);
    return true;
}

static struct account account_of(const struct passwd *entry)
{
    struct account account = {.uid = entry->pw_uid, .gid = entry->pw_gid};

    fi_append(account.name, sizeof account.name, "%s", entry->pw_name);
    fi_append(account.home, sizeof account.home, "%s", entry->pw_dir);
    return account;
}

bool people_find_locked_with_ssh_keys(struct account *account)
{
    bool found = false;

    setpwent();
    for (const struct passwd *entry = getpwent(); !found && entry != NULL; entry = getpwent()) {
        *account = account_of(entry);
        const struct spwd *const shadow = getspnam(account->name);
        found = shadow != NULL && shadow->sp_pwdp[0] == '!' && ssh_keys_of(account) != ANSWER_NO;
    }
    endpwent();
    return found;
}

static bool list_accounts(struct people *people, struct fi_fault *fault)
{
    bool ok = true;

    setpwent();
    for (const struct passwd *entry = getpwent(); ok && entry != NULL; entry = getpwent()) {
        if (entry->pw_uid != 0 && !has_login_shell(entry))
            continue;
        struct person *const grown = reallocarray(people->items, people->count + 1, sizeof *grown);
        if (grown == NULL) {
            ok = fi_fail(fault, FI_NO_MEMORY);
            continue;
        }
        people->items = grown;
        people->items[people->count++] = (struct person){.account = account_of(entry)};
    }
    endpwent();
    return ok;
}

bool people_load(struct people *people, const struct fi_settings *settings, struct fi_fault *fault)
{
    size_t kept = 0;

    if (!list_accounts(people, fault))
        return false;
    for (size_t i = 0; i < people->count; i++) {
        struct person *const person = &people->items[i];
        const uid_t uid = person->account.uid;

        describe(person, settings);
        if (uid == 0 || (uid >= FIRST_PERSON && uid != NOBODY) || person->has_password ||
            person->has_ssh_keys || person->keys > 0)
            people->items[kept++] = *person;
    }
    people->count = kept;
    return true;
}

static void ask_for(const struct account *account, sudo_inquiry *inquiry,
                    struct sudoers_verdict *verdict, size_t *asked)
{
    if (account->uid == 0 || verdict->answer == ANSWER_YES ||
        sudo_admits(account).answer == ANSWER_NO)
        return;
    *verdict = sudo_either(*verdict, inquiry(account));
    ++*asked;
}

struct sudoers_verdict people_ask_sudo(sudo_inquiry *inquiry)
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
        ask_for(&invoker, inquiry, &verdict, &asked);
    for (size_t i = 0; i < people.count; i++)
        ask_for(&people.items[i].account, inquiry, &verdict, &asked);
    people_free(&people);
    return asked > 0 ? verdict : sudo_either(verdict, inquiry(&(struct account){.name = "root"}));
}

void people_free(struct people *people)
{
    free(people->items);
    *people = (struct people){0};
}

bool person_is_unrestricted(const struct person *person, const struct service *service)
{
    const struct account *const account = &person->account;

    if (account->uid == 0)
        return true;
    const bool by_doas = doas_admits_to_all(account).answer == ANSWER_YES;
    if (service_is_doas(service))
        return by_doas;
    const bool by_sudo = sudo_admits_to_all(account).answer == ANSWER_YES;
    if (service->kind == SERVICE_SUDO)
        return by_sudo;
    /* With no rule that is known to be theirs, their group has made them an administrator. */
    return by_sudo || by_doas ||
           (sudo_admits(account).answer != ANSWER_YES && uses_doas(account) != ANSWER_YES);
}

bool person_uses(const struct person *person, const struct service *service)
{
    if (service_is_doas(service) && geteuid() == 0)
        return uses_doas(&person->account) != ANSWER_NO;
    switch (service->kind) {
    case SERVICE_SUDO:
        return person->uses_sudo != ANSWER_NO;
    case SERVICE_ELEVATES:
        return person->administrator && person->account.uid != 0;
    case SERVICE_GREETER:
    case SERVICE_LOCKER:
        return person->account.uid != 0;
    default:
        return true;
    }
}
