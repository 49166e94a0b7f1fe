#include "pam_facein/cli/machine/roster.h"

#include <errno.h>
#include <grp.h>
#include <pwd.h>
#include <shadow.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/text.h"
#include "pam_facein/cli/machine/name_map.h"

#define ASKED_SINGLY_MAX 100

struct listing {
    struct name_map names;
    size_t asked;
};

struct memberships {
    gid_t *ids;
    int count;
};

struct known_group {
    bool exists;
    int error;
    gid_t id;
    struct name_map members;
};

static struct listing accounts, shadows, memberships;
static struct name_map groups_by_name, groups_by_number;

/* True once, when listing has become cheaper than asking. */
static bool is_due(struct listing *listing)
{
    return listing->asked++ == ASKED_SINGLY_MAX;
}

static struct roster_account summary_of(const struct passwd *entry)
{
    struct roster_account account = {.uid = entry->pw_uid};

    fi_append(account.home, sizeof account.home, "%s", entry->pw_dir);
    return account;
}

static void list_accounts(void)
{
    setpwent();
    for (const struct passwd *entry = getpwent(); entry != NULL; entry = getpwent()) {
        if (name_map_find(&accounts.names, entry->pw_name) != NULL)
            continue;
        struct roster_account *const account =
            name_map_add(&accounts.names, entry->pw_name, sizeof *account);
        if (account != NULL)
            *account = summary_of(entry);
    }
    endpwent();
}

bool roster_account(struct roster_account *account, const char *name)
{
    if (is_due(&accounts))
        list_accounts();
    const struct roster_account *const listed = name_map_find(&accounts.names, name);
    const struct passwd *const entry = listed != NULL ? NULL : getpwnam(name);

    if (listed == NULL && entry == NULL)
        return false;
    *account = listed != NULL ? *listed : summary_of(entry);
    return true;
}

bool roster_account_name(struct roster_name *name, const char *typed)
{
    if (is_due(&accounts))
        list_accounts();
    const bool listed = name_map_find(&accounts.names, typed) != NULL;
    const struct passwd *const entry = listed ? NULL : getpwnam(typed);

    *name = (struct roster_name){""};
    fi_append(name->text, sizeof name->text, "%s", entry != NULL ? entry->pw_name : typed);
    return listed || entry != NULL;
}

static struct roster_hash hash_of(const struct spwd *entry)
{
    struct roster_hash hash = {""};

    fi_append(hash.start, sizeof hash.start, "%s", entry->sp_pwdp);
    return hash;
}

static void list_shadows(void)
{
    setspent();
    for (const struct spwd *entry = getspent(); entry != NULL; entry = getspent()) {
        if (name_map_find(&shadows.names, entry->sp_namp) != NULL)
            continue;
        struct roster_hash *const hash = name_map_add(&shadows.names, entry->sp_namp, sizeof *hash);
        if (hash != NULL)
            *hash = hash_of(entry);
    }
    endspent();
}

bool roster_shadow(struct roster_hash *hash, const char *user)
{
    if (is_due(&shadows))
        list_shadows();
    const struct roster_hash *const listed = name_map_find(&shadows.names, user);
    const struct spwd *const entry = listed != NULL ? NULL : getspnam(user);

    if (listed == NULL && entry == NULL)
        return false;
    *hash = listed != NULL ? *listed : hash_of(entry);
    return true;
}

static const struct known_group *know_group(const char *name)
{
    static const struct known_group no_memory = {.error = ENOMEM};
    struct known_group *known = name_map_find(&groups_by_name, name);

    if (known != NULL)
        return known;
    known = name_map_add(&groups_by_name, name, sizeof *known);
    if (known == NULL)
        return &no_memory;
    errno = 0;
    const struct group *const entry = getgrnam(name);
    if (entry == NULL) {
        known->error = errno;
        return known;
    }
    *known = (struct known_group){.exists = true, .id = entry->gr_gid};
    for (char *const *member = entry->gr_mem; *member != NULL; member++) {
        if (name_map_add(&known->members, *member, 0) == NULL)
            *known = (struct known_group){.error = ENOMEM, .members = known->members};
    }
    return known;
}

bool roster_group_named(gid_t *id, const char *name)
{
    const struct known_group *const group = know_group(name);

    *id = group->id;
    errno = group->error;
    return group->exists;
}

bool roster_group_lists(const char *group, const char *user)
{
    return name_map_find(&know_group(group)->members, user) != NULL;
}

struct number {
    char text[16];
};

static struct number number_of(gid_t id)
{
    struct number number = {""};

    fi_append(number.text, sizeof number.text, "%u", id);
    return number;
}

/* Of two names for a number the first counts, as for getgrgid. Empty stands for no name. */
static const char *remember_name(gid_t id, const char *name)
{
    const size_t size = strlen(name) + 1;
    char *const known = name_map_find(&groups_by_number, number_of(id).text);
    char *const added =
        known != NULL ? NULL : name_map_add(&groups_by_number, number_of(id).text, size);

    return added != NULL ? memcpy(added, name, size) : known;
}

const char *roster_group_numbered(gid_t id)
{
    const char *name = name_map_find(&groups_by_number, number_of(id).text);

    errno = 0;
    if (name == NULL) {
        const struct group *const entry = getgrgid(id);

        if (entry == NULL && errno != 0 && errno != ENOENT)
            return NULL;
        name = remember_name(id, entry != NULL ? entry->gr_name : "");
        errno = name != NULL ? 0 : ENOMEM;
    }
    return name != NULL && name[0] != '\0' ? name : NULL;
}

static bool add_membership(const char *user, gid_t id)
{
    struct memberships *const own = name_map_add(&memberships.names, user, sizeof *own);
    gid_t *const grown =
        own != NULL ? reallocarray(own->ids, (size_t)own->count + 1, sizeof *grown) : NULL;

    if (grown == NULL)
        return false;
    own->ids = grown;
    own->ids[own->count++] = id;
    return true;
}

static bool list_memberships(void)
{
    bool ok = true;

    setgrent();
    for (const struct group *entry = getgrent(); ok && entry != NULL; entry = getgrent()) {
        remember_name(entry->gr_gid, entry->gr_name);
        for (char *const *member = entry->gr_mem; ok && *member != NULL; member++)
            ok = add_membership(*member, entry->gr_gid);
    }
    endgrent();
    return ok;
}

int roster_groups(const char *user, gid_t primary, gid_t *ids, int *count)
{
    static bool listed;

    if (is_due(&memberships)) {
        listed = list_memberships();
        if (accounts.asked <= ASKED_SINGLY_MAX) {
            accounts.asked = ASKED_SINGLY_MAX + 1;
            list_accounts();
        }
    }
    if (!listed || name_map_find(&accounts.names, user) == NULL)
        return getgrouplist(user, primary, ids, count);
    const struct memberships *const own = name_map_find(&memberships.names, user);
    const int further = own != NULL ? own->count : 0;
    if (further >= *count)
        return -1;
    ids[0] = primary;
    for (int i = 0; i < further; i++)
        ids[i + 1] = own->ids[i];
    *count = further + 1;
    return *count;
}
