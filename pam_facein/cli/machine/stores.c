#include "pam_facein/cli/machine/stores.h"

#include <string.h>
#include <sys/stat.h>

#include "pam_facein/cli/stack/rule.h"

const struct store stores[] = {
    {"GNOME Keyring", false, "pam_gnome_keyring.so", "/.local/share/keyrings/login.keyring"},
    {"KWallet", false, "pam_kwallet", "/.local/share/kwalletd/kdewallet.kwl"},
    {"eCryptfs", true, "pam_ecryptfs.so", "/.ecryptfs/wrapped-passphrase"},
    {"fscrypt", true, "pam_fscrypt.so", NULL},
    {"pam_mount", true, "pam_mount.so", NULL},
    {"ZFS encryption", true, "pam_zfs_key.so", NULL},
    {"systemd-homed", true, NULL, ".home"},
    {"systemd-homed", true, NULL, ".homedir"},
    {0},
};

const struct store *store_of_module(const char *module)
{
    for (const struct store *store = stores; store->name != NULL; store++) {
        if (store->module != NULL && strstr(module, store->module) != NULL &&
            module_present(module))
            return store;
    }
    return NULL;
}

bool store_is_in_home(const struct store *store, const struct account *account,
                      struct fi_path *sign)
{
    struct stat status;

    *sign = (struct fi_path){""};
    return store->file != NULL &&
           fi_append(sign->text, sizeof sign->text, "%s%s", account->home, store->file) &&
           lstat(sign->text, &status) == 0;
}

bool stores_in_stack(const char *name)
{
    struct stack stack = {0};
    struct fi_fault ignored;
    const bool loaded = stack_load(&stack, name, &ignored);
    bool found = false;

    for (size_t i = 0; loaded && !found && i < stack.count; i++)
        found = stack.rules[i].reached && store_of_module(stack.rules[i].module) != NULL;
    stack_free(&stack);
    return found;
}

bool stores_in_home(const struct account *account)
{
    struct fi_path sign;

    for (const struct store *store = stores; store->name != NULL; store++) {
        if (store_is_in_home(store, account, &sign))
            return true;
    }
    return false;
}
