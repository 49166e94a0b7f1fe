#include <stdio.h>

#include "common/base/escape.h"
#include "common/registry/keyring_edit.h"
#include "common/registry/registry.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keyring/logins.h"
#include "pam_facein/cli/keyring/sealing.h"
#include "pam_facein/cli/machine/audit.h"

/* The account may be gone, and its seal still there. */
static bool remove_seals(const char *typed, struct fi_fault *fault)
{
    struct account account;
    const bool known = account_find(&account, typed, fault);
    const char *const user = known ? account.name : typed;
    bool existed;

    if (user == NULL || !fi_registry_name_valid(user, fault) ||
        !fi_keyring_remove(user, &existed, fault) || !(known || existed))
        return false;
    if (existed)
        cli_audit("keyring-remove", (const char *const[]){"user", user, NULL});
    printf(existed ? "The keyring of %s will ask for its password again.\n"
                   : "No keyring password of %s is sealed.\n",
           fi_shown(user).text);
    return logins_follow_seals(fault);
}

int run_keyring(const struct cli_call *call)
{
    bool remove = false;
    bool login_password = false;
    const char *user = NULL;
    const struct cli_argument arguments[] = {
        {"[USER]", "whose keyring it is (default: who ran sudo)", .value = &user},
        {"--login-password", "seal it even if it also admits to the account",
         .flag = &login_password},
        {"--remove", "remove the sealed password, for every key of the user", .flag = &remove},
        {0},
    };
    struct fi_settings settings;
    struct person person;
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (remove && login_password)
        cli_misuse(call, "--remove seals nothing; leave --login-password out");
    if (!account_require_root("keyring", &fault))
        return cli_status(false, &fault);
    if (remove)
        return cli_status(remove_seals(user, &fault), &fault);
    const bool ok =
        account_settings(&settings, "", &fault) && person_load(&person, user, &settings, &fault) &&
        keyring_seal(&person, login_password ? LIVE_IS_HANDED_OVER : LIVE_IS_REFUSED, &fault);
    return cli_status(ok, &fault);
}
