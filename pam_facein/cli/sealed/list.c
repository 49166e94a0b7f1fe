/* facein secret list and remove, which need no key. */
#include <stdio.h>

#include "pam_facein/cli/sealed/subcommands.h"

struct tally {
    size_t other_key, other_backups;
};

static void look_at(const struct store *store, const char *name, struct tally *tally)
{
    struct entry entry = {0};
    struct fi_fault fault;

    if (!entry_read(&entry, store, name, &fault))
        cli_warn("%s", fault.message);
    else if (store->daily.count == 0 ||
             entry_credential(&entry, &store->daily) != &store->daily.items[0])
        tally->other_key++;
    else if (!age_is_marked_for(&entry.age, &store->backups))
        tally->other_backups++;
    entry_free(&entry);
}

static bool warn_of_risks(struct store *store, const struct names *names, struct fi_fault *fault)
{
    struct tally tally = {0};

    if (!shelf_load(store, fault))
        return false;
    for (size_t i = 0; i < names->count; i++)
        look_at(store, names->items[i], &tally);
    if (tally.other_key > 0)
        cli_warn("%zu of these need another key than your daily one; run 'facein secret restore'",
                 tally.other_key);
    if (store->backups.count == 0)
        cli_warn("you have no backup, so these would be lost with the key; run 'facein secret "
                 "backup'");
    else if (tally.other_backups > 0)
        cli_warn("%zu of these lack your present backups; run 'facein secret backup --update'",
                 tally.other_backups);
    return true;
}

int run_secret_list(const struct cli_call *call)
{
    struct names names = {0};
    struct fi_fault fault;

    cli_parse(call, (const struct cli_argument[]){{0}});
    struct store *const store = store_open(&fault);
    bool ok = store != NULL && shelf_names(&names, store, &fault);
    for (size_t i = 0; ok && i < names.count; i++)
        puts(names.items[i]);
    if (ok && names.count == 0)
        fputs("No entries. 'facein secret set NAME' seals one.\n", stderr);
    else if (ok)
        ok = warn_of_risks(store, &names, &fault);
    names_free(&names);
    store_close(store);
    return cli_status(ok, &fault);
}

int run_secret_remove(const struct cli_call *call)
{
    const char *name = NULL;
    const struct cli_argument arguments[] = {{"ENTRY", "its name", .value = &name}, {0}};
    struct fi_fault fault;

    cli_parse(call, arguments);
    struct store *const store = store_open(&fault);
    const bool ok =
        store != NULL && shelf_require(store, name, &fault) && store_remove(store, name, &fault);
    if (ok)
        fprintf(stderr, "Removed %s. Its token works until you revoke it where it was issued.\n",
                name);
    store_close(store);
    return cli_status(ok, &fault);
}
