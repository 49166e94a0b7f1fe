/* facein secret backup: root records a backup, and the user seals their entries to it. */
#include <errno.h>
#include <grp.h>
#include <sodium.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/sealed/backups.h"
#include "pam_facein/cli/sealed/spare.h"
#include "pam_facein/cli/sealed/subcommands.h"

static bool record_through_sudo(const char *user, const struct age_recipient *recipient,
                                bool wanted, struct fi_fault *fault)
{
    struct age_text text = age_recipient_text(recipient);
    char command[] = FI_COMMAND_PATH, secret[] = "secret", backup[] = "backup";
    char record_only[] = "--record-only", remove[] = "--remove";
    struct fi_path sudo;
    char *const arguments[] = {
        sudo.text, command, secret, backup, record_only, text.text, wanted ? NULL : remove, NULL};
    int status = -1;
    pid_t child;

    fputs("Only root can change your backups, or any program could add its own.\n", stderr);
    if (program_locate(&sudo, "sudo") &&
        posix_spawn(&child, sudo.text, NULL, NULL, arguments, environ) == 0) {
        while (waitpid(child, &status, 0) < 0 && errno == EINTR)
            continue;
    }
    return status == 0 ||
           fi_failf(fault, FI_FILE_UNWRITABLE,
                    "sudo did not record it; have root run 'facein secret backup --record-only "
                    "--user %s %s%s', and then run 'facein secret backup --update'",
                    fi_shown(user).text, wanted ? "" : "--remove ", text.text);
}

/* Under sudo we act as the user, with root's id saved for this. */
static bool record(const struct account *account, const struct age_recipient *recipient,
                   bool wanted, struct fi_fault *fault)
{
    uid_t real, effective, saved;

    if (getresuid(&real, &effective, &saved) != 0 || saved != 0)
        return record_through_sudo(account->name, recipient, wanted, fault);
    if (seteuid(0) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot become root again");
    const bool ok = backups_change(account->name, recipient, wanted, fault);
    if (setresuid(real, real, real) != 0 || prctl(PR_SET_DUMPABLE, 0) != 0)
        abort();
    return ok;
}

static bool act_as(const struct account *account, struct fi_fault *fault)
{
    return geteuid() != 0 || account->uid == 0 ||
           (initgroups(account->name, account->gid) == 0 && setgid(account->gid) == 0 &&
            setresuid(account->uid, account->uid, 0) == 0) ||
           fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot act as the user");
}

/* The text stays, so its nonce and file key can, and one touch serves to open and to seal. */
static bool reseal(struct store *store, const struct entry *entry, struct fi_fault *fault)
{
    struct age_seal seal;
    struct secret secret;
    const bool ok = entry_open(&secret, &seal, store, entry, &store->daily, NULL, fault) &&
                    entry_write(store, &secret, &seal, &store->backups, fault);

    secret_wipe(&secret);
    sodium_memzero(&seal, sizeof seal);
    return ok;
}

/* An entry that is at fault is passed over. A refusal or a full disk would only repeat itself. */
static bool update_entry(struct store *store, const char *name, size_t *done, size_t *left,
                         struct fi_fault *fault)
{
    struct entry entry = {0};
    bool ok = entry_read(&entry, store, name, fault);

    if (ok && !age_is_marked_for(&entry.age, &store->backups)) {
        ok = reseal(store, &entry, fault);
        *done += ok ? 1 : 0;
    }
    entry_free(&entry);
    if (ok || (fault->reason != FI_FILE_DAMAGED && fault->reason != FI_FILE_UNREADABLE &&
               fault->reason != FI_UNKNOWN_KEY && fault->reason != FI_FOREIGN_KEY))
        return ok;
    cli_warn("%s", fault->message);
    ++*left;
    return true;
}

static bool update(struct store *store, struct fi_fault *fault)
{
    struct names names = {0};
    size_t done = 0, left = 0;
    bool ok = shelf_load(store, fault) && shelf_names(&names, store, fault);

    for (size_t i = 0; ok && i < names.count; i++)
        ok = update_entry(store, names.items[i], &done, &left, fault);
    if (!ok)
        cli_warn("%s", fault->message);
    else if (names.count > 0)
        fprintf(stderr, "%zu of %zu entries sealed anew.\n", done, names.count);
    names_free(&names);
    return (ok && left == 0) ||
           fi_failf(fault, FI_FILE_UNWRITABLE,
                    "some entries are not yet sealed to your present backups; run 'facein secret "
                    "backup --update'");
}

bool backup_record(struct store *store, const struct age_recipient *recipient,
                   struct fi_fault *fault)
{
    return backups_include(&store->backups, recipient) ||
           record(&store->account, recipient, true, fault);
}

bool backup_add(struct store *store, const struct age_recipient *recipient, struct fi_fault *fault)
{
    struct age_recipient of_spare;

    if (recipient == NULL) {
        if (store->daily.count == 0)
            return fi_failf(fault, FI_UNENROLLED,
                            "no key seals your entries yet; run 'facein secret init' first");
        if (!spare_add(&of_spare, store, fault))
            return false;
        recipient = &of_spare;
        if (holder_find(&store->daily) == NULL)
            holder_await("Put the spare away and plug in your daily key");
    }
    if (!backup_record(store, recipient, fault))
        return false;
    fprintf(stderr, "%s is a backup for %s. It helps only with a copy of %s.\n",
            age_recipient_text(recipient).text, fi_shown(store->account.name).text,
            fi_shown(store->directory).text);
    return update(store, fault);
}

static bool backup_remove(struct store *store, const struct age_recipient *recipient,
                          struct fi_fault *fault)
{
    if (!backups_include(&store->backups, recipient))
        return fi_failf(fault, FI_BAD_INPUT,
                        "that is no backup of yours; 'facein secret backup --list' shows them");
    if (!record(&store->account, recipient, false, fault))
        return false;
    fputs("It is no longer a backup, but still opens the copies that were made before.\n", stderr);
    return update(store, fault);
}

struct wishes {
    const char *user;
    const struct age_recipient *recipient;
    bool list, update, remove, record_only;
};

static bool list(const struct account *account, struct fi_fault *fault)
{
    struct age_recipients backups;

    if (!backups_read(&backups, account->name, fault))
        return false;
    for (size_t i = 0; i < backups.count; i++)
        puts(age_recipient_text(&backups.items[i]).text);
    return true;
}

static bool carry_out(const struct wishes *wishes, struct fi_fault *fault)
{
    struct account account;

    if (!account_find(&account, wishes->user, fault))
        return false;
    if (wishes->list)
        return list(&account, fault);
    if ((wishes->record_only || account.uid != getuid()) &&
        !account_require_root("secret backup", fault))
        return false;
    if (wishes->record_only)
        return backups_change(account.name, wishes->recipient, !wishes->remove, fault);

    struct store *const store = act_as(&account, fault) ? store_open(fault) : NULL;
    bool ok = store != NULL && shelf_lock(store, fault) && shelf_load(store, fault);
    if (ok && wishes->update)
        ok = update(store, fault);
    else if (ok)
        ok = (wishes->remove ? backup_remove : backup_add)(store, wishes->recipient, fault);
    store_close(store);
    return ok;
}

int run_secret_backup(const struct cli_call *call)
{
    struct wishes wishes = {0};
    const char *given = NULL;
    const struct cli_argument arguments[] = {
        {"--list", "show the backups' public keys", .flag = &wishes.list},
        {"--remove", "stop sealing to the recipient", .flag = &wishes.remove},
        {"--update", "only seal the entries that lack a present backup", .flag = &wishes.update},
        {"--record-only", "as root: change the list, and no entry", .flag = &wishes.record_only},
        {"--user USER", "as root: whose backup it is", .value = &wishes.user},
        {"[RECIPIENT]", "age1...; without it, the attached spare key", .value = &given},
        {0},
    };
    struct age_recipient recipient;
    struct fi_fault fault;

    cli_parse(call, arguments);
    if ((wishes.remove || wishes.record_only) && given == NULL)
        cli_misuse(call, "name the recipient; --list shows those there are");
    if ((wishes.list && wishes.update) || ((wishes.list || wishes.update) && given != NULL))
        cli_misuse(call, "--list and --update each stand alone");
    if (given != NULL && !age_recipient_parse(&recipient, fi_span_of(given), &fault))
        cli_misuse(call, "%s", fault.message);
    wishes.recipient = given != NULL ? &recipient : NULL;
    return cli_status(carry_out(&wishes, &fault), &fault);
}
