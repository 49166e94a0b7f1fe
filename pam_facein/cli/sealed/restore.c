/*
 * facein secret restore. The new key is listed before any entry moves to it, the old one stays
 * listed, and each file is replaced in one step. So it can be cut short anywhere, and run again.
 */
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/sealed/backups.h"
#include "pam_facein/cli/sealed/own_file.h"
#include "pam_facein/cli/sealed/spare.h"
#include "pam_facein/cli/sealed/subcommands.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/terminal.h"

#define IDENTITY_FILE_MAX 4096

struct restoration {
    const char *identity_file;
    bool paper, yes;
    char **chosen; /* ends in NULL; empty for all */
    struct store *store;
    struct fi_credentials spares;
    struct spare backup; /* with no credential if it is on paper */
    bool by_spare;
    struct names names;
    struct entry *entries; /* as they were when their names were shown */
    size_t count, unopened;
};

static bool read_identity(struct age_identity *identity, const char *path, struct fi_fault *fault)
{
    struct fi_file file = {0};
    bool ok = strcmp(path, "-") == 0
                  ? fi_file_read(&file, STDIN_FILENO, "the input", IDENTITY_FILE_MAX, fault)
                  : own_file_read(&file, path, IDENTITY_FILE_MAX, fault);

    if (ok && file.text == NULL)
        return fi_failf(fault, FI_BAD_INPUT, "there is no file %s", fi_shown(path).text);
    ok = ok && age_identity_parse(identity, fi_file_span(&file), fault);
    if (file.text != NULL)
        sodium_memzero(file.text, file.length);
    fi_file_free(&file);
    return ok;
}

static bool open_backup(struct restoration *work, struct fi_fault *fault)
{
    struct age_identity *const paper = &work->backup.pairs.items[0];
    char typed[256];

    work->by_spare = work->identity_file == NULL && !work->paper && work->spares.count > 0;
    if (work->by_spare)
        return spare_open(&work->backup, work->store, &work->spares, fault);
    work->backup.pairs.count = 1;
    if (work->identity_file != NULL)
        return read_identity(paper, work->identity_file, fault);
    const bool ok = ask_secret("Secret half of your backup (AGE-SECRET-KEY-1...): ", typed,
                               sizeof typed, fault) &&
                    age_identity_parse(paper, fi_span_of(typed), fault);
    sodium_memzero(typed, sizeof typed);
    return ok;
}

/* As on a new machine, which has the user's files and not root's. */
static bool check_paper_stays(const struct restoration *work, struct fi_fault *fault)
{
    return work->by_spare || work->store->backups.count > 0 ||
           fi_failf(
               fault, FI_UNENROLLED,
               "this machine knows no backup of yours, so the entries would lose theirs; first "
               "run 'sudo facein secret backup --record-only %s'",
               age_recipient_text(&work->backup.pairs.items[0].recipient).text);
}

static bool keep_spare(struct restoration *work, struct fi_fault *fault)
{
    struct age_recipient recipient;

    if (work->store->backups.count > 0)
        return true;
    terminal_tell("This machine knows no backup of yours, so the spare is first made one again.");
    return spare_recipient(&recipient, &work->backup, work->store, fault) &&
           backup_record(work->store, &recipient, fault);
}

static bool is_chosen(const struct restoration *work, const char *name)
{
    for (char **each = work->chosen; *each != NULL; each++) {
        if (strcmp(*each, name) == 0)
            return true;
    }
    return work->chosen[0] == NULL;
}

static bool survey(struct restoration *work, struct fi_fault *fault)
{
    struct secret secret;

    work->entries = calloc(work->names.count, sizeof *work->entries);
    if (work->entries == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    for (size_t i = 0; i < work->names.count; i++) {
        struct entry *const entry = &work->entries[work->count];

        if (!is_chosen(work, work->names.items[i]))
            continue;
        if (entry_read(entry, work->store, work->names.items[i], fault) &&
            entry_recover(&secret, entry, &work->backup.pairs, fault)) {
            work->count++;
        } else {
            cli_warn("%s", fault->message);
            entry_free(entry);
            work->unopened++;
        }
    }
    secret_wipe(&secret);
    return work->count > 0 ||
           fi_failf(fault, FI_UNKNOWN_KEY, "this backup opens no entry; try another");
}

static bool confirm(const struct restoration *work, struct fi_fault *fault)
{
    puts("The backup opens:");
    for (size_t i = 0; i < work->count; i++)
        printf("  %s\n", work->entries[i].name);
    puts("Any program can write an entry that the backup opens. If a name is not yours, stop and "
         "remove it.");
    return work->yes ||
           terminal_confirm("Seal these to a new daily key, for a touch each?", false) ||
           fi_failf(fault, FI_CANCELLED, "nothing was changed; with no terminal, give --yes");
}

static bool make_or_find(struct fi_credential *daily, struct store *store,
                         const struct fi_credentials *existing, struct fi_fault *fault)
{
    if (holder_create(&store->holder, daily, store->account.name, SHELF_DAILY_LABEL, existing,
                      fault))
        return true;
    const struct fi_credential *const known =
        fault->reason == FI_ALREADY_ENROLLED ? holder_find(&store->daily) : NULL;
    if (known != NULL)
        *daily = *known;
    return known != NULL;
}

/* A key that was or is the daily one keeps its credential, which lets an earlier run go on. */
static bool choose_daily(struct fi_credential *daily, struct restoration *work,
                         struct fi_fault *fault)
{
    struct store *const store = work->store;
    struct fi_credentials existing = {0};
    bool ok = shelf_keys(&existing, store, SHELF_DAILY, fault);

    for (size_t i = 0; ok && i < work->spares.count; i++)
        ok = fi_credentials_add(&existing, &work->spares.items[i], fault);
    if (ok && !make_or_find(daily, store, &existing, fault)) {
        ok = fault->reason == FI_ALREADY_ENROLLED && holder_await("Plug in the new daily key") &&
             make_or_find(daily, store, &existing, fault);
        if (!ok && fault->reason == FI_ALREADY_ENROLLED)
            ok = (terminal_confirm("No key but your spare is attached and yours to open. Use it "
                                   "daily, though it is then no backup against its own loss?",
                                   false) ||
                  fi_failf(fault, FI_CANCELLED,
                           "only your spare key can be reached; plug in the new daily key too, and "
                           "see that 'facein doctor' finds it")) &&
                 make_or_find(daily, store, &store->daily, fault);
    }
    fi_credentials_free(&existing);
    return ok;
}

static bool move_entries(struct restoration *work, const struct fi_credential *daily,
                         struct fi_fault *fault)
{
    struct secret secret;
    size_t moved = 0;
    bool ok = true;

    for (size_t i = 0; ok && i < work->count; i++) {
        const struct entry *const entry = &work->entries[i];

        if (work->chosen[0] == NULL && age_is_marked_for(&entry->age, &work->store->backups) &&
            fi_key_id_equal(&entry->age.marks.key, &daily->id))
            continue;
        ok = entry_recover(&secret, entry, &work->backup.pairs, fault) &&
             store_seal(work->store, &secret, fault);
        moved++;
    }
    secret_wipe(&secret);
    if (ok)
        printf("%zu moved to the attached key; %zu had been already.\n", moved,
               work->count - moved);
    else
        fi_append(fault->message, sizeof fault->message,
                  "; nothing is lost, and the same command goes on from there");
    return ok;
}

static bool find_entries(struct restoration *work, struct fi_fault *fault)
{
    for (char **each = work->chosen; *each != NULL; each++) {
        if (!shelf_require(work->store, *each, fault))
            return false;
    }
    return shelf_names(&work->names, work->store, fault) &&
           (work->names.count > 0 ||
            fi_failf(fault, FI_BAD_INPUT, "there are no entries; put your copy of %s back first",
                     fi_shown(work->store->directory).text));
}

static bool restore(struct restoration *work, struct fi_fault *fault)
{
    struct store *const store = work->store;
    struct fi_credential daily;

    if (!shelf_lock(store, fault) || !shelf_load(store, fault) || !find_entries(work, fault) ||
        !shelf_keys(&work->spares, store, SHELF_SPARES, fault) || !open_backup(work, fault) ||
        !survey(work, fault) || !check_paper_stays(work, fault) || !confirm(work, fault) ||
        !keep_spare(work, fault) || !choose_daily(&daily, work, fault) ||
        !shelf_add_key(store, SHELF_DAILY, &daily, fault) || !shelf_load(store, fault))
        return false;
    audit_credential("secret-key", store->account.name, &daily);
    return move_entries(work, &daily, fault) &&
           (work->unopened == 0 ||
            fi_failf(fault, FI_UNKNOWN_KEY,
                     "%zu could not be opened, and stay as they were; try another backup",
                     work->unopened));
}

int run_secret_restore(const struct cli_call *call)
{
    struct restoration work = {0};
    const struct cli_argument arguments[] = {
        {"--paper", "ask for the secret half, though there is a spare key", .flag = &work.paper},
        {"--identity FILE", "read the secret half from a file, or - for the input",
         .value = &work.identity_file},
        {"--yes", "do not ask about the names", .flag = &work.yes},
        {"[ENTRY...]", "only these entries", .value = NULL},
        {0},
    };
    struct fi_fault fault;

    work.chosen = cli_parse(call, arguments);
    work.store = store_open(&fault);
    const bool ok = work.store != NULL && restore(&work, &fault);
    for (size_t i = 0; i < work.count; i++)
        entry_free(&work.entries[i]);
    free(work.entries);
    names_free(&work.names);
    fi_credentials_free(&work.spares);
    store_close(work.store);
    sodium_memzero(&work, sizeof work);
    return cli_status(ok, &fault);
}
