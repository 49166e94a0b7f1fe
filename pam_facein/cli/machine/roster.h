/*
 * The name service, for commands that ask about every account.
 *
 * A lookup in /etc/passwd or /etc/group reads the whole file, so one for each account takes time
 * that grows with the square of their number. The first few questions of a kind go to the name
 * service; later ones are answered from one listing, and go to it only for what is not listed.
 */
#ifndef FACEIN_CLI_MACHINE_ROSTER_H
#define FACEIN_CLI_MACHINE_ROSTER_H

#include <stdbool.h>
#include <sys/types.h>

#include "common/proof/challenge.h"
#include "common/system/trusted_file.h"

struct roster_name {
    char text[FI_USER_MAX + 1];
};

/*
 * The name under which the module looks for this account's keys, which the name service may spell
 * otherwise than it was typed. With no such account this is false, and gives the name as typed.
 */
bool roster_account_name(struct roster_name *name, const char *typed);

struct roster_account {
    uid_t uid;
    char home[FI_PATH_SIZE];
};

/* By its own name. False if there is none. */
bool roster_account(struct roster_account *account, const char *name);

/* Enough of a hash to tell whether it is one. */
struct roster_hash {
    char start[3];
};

/* False if the account has no shadow entry that we may read. */
bool roster_shadow(struct roster_hash *hash, const char *user);

/* These set errno as getgrnam and getgrgid do. The name lasts as long as the process. */
bool roster_group_named(gid_t *id, const char *name);
const char *roster_group_numbered(gid_t id);
/* Whether the group's entry names the user, as it does even if its directory lists no groups. */
bool roster_group_lists(const char *group, const char *user);
/* As getgrouplist. */
int roster_groups(const char *user, gid_t primary, gid_t *ids, int *count);

#endif
