/* What comes before the first entry: a credential of its own, and a backup. */
#include <stdio.h>

#include "common/base/escape.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/sealed/subcommands.h"
#include "pam_facein/cli/ui/terminal.h"

#define RECIPIENT_TRIES 3

static bool make_daily(struct store *store, struct fi_fault *fault)
{
    struct fi_credential made;

    if (!holder_create(&store->holder, &made, store->account.name, SHELF_DAILY_LABEL,
                       &(struct fi_credentials){0}, fault) ||
        !shelf_add_key(store, SHELF_DAILY, &made, fault) || !shelf_load(store, fault))
        return false;
    audit_credential("secret-key", store->account.name, &made);
    fprintf(stderr,
            "This key now seals your entries. They are kept in %s, which is safe to copy.\n",
            fi_shown(store->directory).text);
    return true;
}

static bool ask_for_backup(struct store *store, struct fi_fault *fault)
{
    struct age_recipient recipient;
    char reply[256];

    fputs("For a paper backup, run 'age-keygen' in another terminal and write down its "
          "AGE-SECRET-KEY line. Its public key is the recipient.\n",
          stderr);
    for (int tries = 1; terminal_read("Type an age1... recipient whose secret half is on paper; or "
                                      "plug in a spare key and press Enter: ",
                                      true, reply, sizeof reply, fault);
         tries++) {
        if (fi_span_trim(fi_span_of(reply)).length == 0)
            return backup_add(store, NULL, fault);
        if (age_recipient_parse(&recipient, fi_span_of(reply), fault))
            return backup_add(store, &recipient, fault);
        if (tries == RECIPIENT_TRIES)
            break;
        cli_warn("%s", fault->message);
    }
    return false;
}

static bool see_to_backup(struct store *store, bool offer, struct fi_fault *fault)
{
    if (store->backups.count > 0)
        return true;
    terminal_tell(
        "You have no backup: if this key is lost, broken or reset, or its PIN is blocked, "
        "every sealed token is gone for good. 'facein secret backup' adds one.");
    return !offer || !terminal_confirm("Add a backup now?", true) || ask_for_backup(store, fault);
}

bool store_prepare(struct store *store, bool only_copy, struct fi_fault *fault)
{
    if (!shelf_lock(store, fault) || !shelf_load(store, fault))
        return false;
    const bool is_first = store->daily.count == 0;
    if (is_first &&
        !terminal_confirm("No key seals your entries yet. Use the attached one from now on?", true))
        return fi_failf(fault, FI_UNENROLLED,
                        "no key seals your entries yet; run 'facein secret init'");
    return (!is_first || make_daily(store, fault)) &&
           see_to_backup(store, is_first || only_copy, fault);
}

static bool initialise(struct store *store, struct fi_fault *fault)
{
    if (!shelf_lock(store, fault) || !shelf_load(store, fault))
        return false;
    if (store->daily.count > 0)
        fputs("A key already seals your entries. 'facein secret restore' moves them to another.\n",
              stderr);
    else if (!make_daily(store, fault))
        return false;
    return see_to_backup(store, true, fault);
}

int run_secret_init(const struct cli_call *call)
{
    struct fi_fault fault;

    cli_parse(call, (const struct cli_argument[]){{0}});
    struct store *const store = store_open(&fault);
    const bool ok = store != NULL && initialise(store, &fault);
    store_close(store);
    return cli_status(ok, &fault);
}
