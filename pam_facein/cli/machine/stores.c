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

static const struct store *find_in_stack(const char *name, bool home_only)
{
    struct stack stack = {0};
    struct fi_fault ignored;
    const bool loaded = stack_load(&stack, name, &ignored);
    const struct store *found = NULL;

    for (size_t i = 0; loaded && found == NULL && i < stack.count; i++) {
        const struct store *const store = store_of_module(stack.rules[i].module);

        if (stack.rules[i].reached && store != NULL && (store->is_home || !home_only))
            found = store;
    }
    stack_free(&stack);
    return found;
}

bool stores_in_stack(const char *name)
{
    return find_in_stack(name, false) != NULL;
}

const struct store *encrypted_home_in_stack(const char *name)
{
    return find_in_stack(name, true);
}

static const struct store *find_in_home(const struct account *account, bool home_only)
{
    struct fi_path sign;

    for (const struct store *store = stores; store->name != NULL; store++) {
        if ((store->is_home || !home_only) && store_is_in_home(store, account, &sign))
            return store;
    }
    return NULL;
}

bool stores_in_home(const struct account *account)
{
    return find_in_home(account, false) != NULL;
}

const struct store *encrypted_home_of(const struct account *account)
{
    return find_in_home(account, true);
}
