/* Whom a command is about, and which registry it works on. */
#ifndef FACEIN_CLI_MACHINE_ACCOUNT_H
#define FACEIN_CLI_MACHINE_ACCOUNT_H

#include <pwd.h>

#include "common/proof/challenge.h"
#include "common/settings/settings.h"
#include "common/system/seat.h"

struct account {
    char name[FI_USER_MAX + 1];
    uid_t uid;
    gid_t gid;
    char home[FI_PATH_SIZE];
    bool has_shell;
    char password_field[3]; /* its start: "x", "*" or that of a hash */
};

struct account account_of(const struct passwd *entry);

/* With no name: who ran sudo, or else who ran us. */
FI_CHECKED bool account_find(struct account *account, const char *name, struct fi_fault *fault);
FI_CHECKED bool account_require_root(const char *command, struct fi_fault *fault);

/* The tmux client, if any, of whoever ran us or ran sudo. */
struct fi_seat account_seat(void);
/* sudo clears SSH_AUTH_SOCK; as root, this takes it back from the session that ran sudo. */
void account_adopt_agent(void);

/* The configuration file's settings for a service, or with "" its global part. */
FI_CHECKED bool account_settings(struct fi_settings *settings, const char *service,
                                 struct fi_fault *fault);
/* Calls visit with each user that has a registry file, in order, until it fails. */
FI_CHECKED bool account_each_enrolled(const struct fi_settings *settings,
                                      bool (*visit)(void *context, const char *user,
                                                    struct fi_fault *fault),
                                      void *context, struct fi_fault *fault);

#endif
