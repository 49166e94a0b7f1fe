/* Keyrings and encrypted homes that the login password opens. */
#ifndef FACEIN_CLI_MACHINE_STORES_H
#define FACEIN_CLI_MACHINE_STORES_H

#include "pam_facein/cli/machine/account.h"

struct store {
    const char *name;
    bool is_home;
    const char *module; /* takes the password at login; NULL if only the file is a sure sign */
    const char *file;   /* a home directory's name and this show that it is in use, or NULL */
};

/* The table ends with a NULL name. */
extern const struct store stores[];

/* The store that an installed module opens, or NULL. */
const struct store *store_of_module(const char *module);
/* Whether the account has this store, and the file that shows it. */
bool store_is_in_home(const struct store *store, const struct account *account,
                      struct fi_path *sign);
/* Whether a PAM service runs the module of any store. */
bool stores_in_stack(const char *name);
bool stores_in_home(const struct account *account);
/* The kind of encrypted home that a PAM service opens, or that an account has; or NULL. */
const struct store *encrypted_home_in_stack(const char *name);
const struct store *encrypted_home_of(const struct account *account);

#endif
