/* The logins in an entry git/HOST, and which of them answers a request of git's. */
#ifndef FACEIN_CLI_TOKENS_GIT_LOGIN_H
#define FACEIN_CLI_TOKENS_GIT_LOGIN_H

#include "pam_facein/cli/tokens/plan.h"

#define GIT_LOGINS_MAX 50

/* Wipe it after use. */
struct git_login {
    char origin[256]; /* PROTOCOL://HOST[:PORT], in lower case */
    char path[1024];  /* with no slash at either end; "" for any */
    char username[1024];
    char password[16384];
};

/* Fills in the origin and path. False if one of the three is impossible or too long. */
FI_CHECKED bool git_login_locate(struct git_login *login, struct fi_span protocol,
                                 struct fi_span host, struct fi_span path);
FI_CHECKED bool git_login_entry_name(struct entry_name *name, const struct git_login *login);

/* Logins are numbered from 0. False past the last. */
bool git_login_read(struct git_login *login, const struct secret *entry, size_t index);
/*
 * Adds the login, unless the entry has one for the same place and user. Then this says whether that
 * one's password is another.
 */
FI_CHECKED bool git_login_add(struct secret *entry, const struct git_login *login, bool *clashes,
                              struct fi_fault *fault);

/* Reads the lines that git gives a helper. False if they name no place that a login can have. */
FI_CHECKED bool git_request_parse(struct git_login *sought, struct fi_span text);
FI_CHECKED bool git_request_match(const struct git_login *sought, const struct secret *entry,
                                  struct git_login *found);

#endif
