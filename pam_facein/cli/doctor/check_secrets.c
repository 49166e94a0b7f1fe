/* Keyrings and encrypted homes that the login password opens, and that a key therefore cannot. */
#include <string.h>
#include <sys/stat.h>

#include "common/base/escape.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/stack/rule.h"

static const struct store {
    const char *name;
    bool is_home;
    const char *module; /* takes the password at login; NULL if only the file is a sure sign */
    const char *file;   /* a home directory's name and this show that it is in use, or NULL */
} stores[] = {
    {"GNOME Keyring", false, "pam_gnome_keyring.so", "/.local/share/keyrings/login.keyring"},
    {"KWallet", false, "pam_kwallet", "/.local/share/kwalletd/kdewallet.kwl"},
    {"eCryptfs", true, "pam_ecryptfs.so", "/.ecryptfs/wrapped-passphrase"},
    {"fscrypt", true, "pam_fscrypt.so", NULL},
    {"pam_mount", true, "pam_mount.so", NULL},
    {"ZFS encryption", true, "pam_zfs_key.so", NULL},
    {"systemd-homed", true, NULL, ".home"},
    {"systemd-homed", true, NULL, ".homedir"},
};

static void report(struct findings *findings, const struct store *store, const char *subject,
                   const char *sign)
{
    struct finding *const finding = findings_add(
        findings,
        (struct topic){SEVERITY_RISK, store->is_home ? "encrypted-home" : "keyring", subject},
        "%s (%s) needs the login password: after logging in with a key, %s stays locked",
        store->name, fi_shown(sign).text, store->is_home ? "an encrypted home" : "the keyring");

    finding_remedy(finding, "%s",
                   store->is_home
                       ? "keep the password for login, sshd and the display manager; sudo and "
                         "screen lockers can use the key"
                       : "type the password when the keyring asks, or keep it for the display "
                         "manager; sudo and screen lockers can use the key");
}

static bool check_stack(void *findings, const char *name, struct fi_fault *fault)
{
    struct stack stack = {0};
    /* A stack that cannot be read is reported by check_stacks.c. */
    const bool loaded = stack_load(&stack, name, fault);

    for (size_t i = 0; loaded && i < stack.count; i++) {
        const char *const module = stack.rules[i].module;

        for (const struct store *store = stores; store < stores + FI_COUNT(stores); store++) {
            if (store->module != NULL && strstr(module, store->module) != NULL &&
                module_present(module))
                report(findings, store, module, module);
        }
    }
    stack_free(&stack);
    return true;
}

static void check_home(struct findings *findings, const struct account *account)
{
    for (const struct store *store = stores; store < stores + FI_COUNT(stores); store++) {
        char path[FI_PATH_SIZE] = "";
        struct stat status;

        if (store->file != NULL &&
            fi_append(path, sizeof path, "%s%s", account->home, store->file) &&
            lstat(path, &status) == 0)
            report(findings, store, account->name, path);
    }
}

void check_secrets(struct findings *findings, const struct machine *machine)
{
    struct fi_fault fault;

    if (!stack_each_name(check_stack, findings, &fault))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "unchecked", "stacks"},
                                    "%s", fault.message),
                       "mend what the message names, and run the doctor again");
    for (size_t i = 0; i < machine->people.count; i++)
        check_home(findings, &machine->people.items[i].account);
}
