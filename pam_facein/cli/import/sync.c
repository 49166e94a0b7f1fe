#include <stdio.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/formats/credential_line.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/import/changes.h"
#include "pam_facein/cli/import/checkout.h"
#include "pam_facein/cli/machine/name_map.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/ui/progress.h"

struct syncing {
    struct checkout checkout;
    struct changes changes;
    /* Where a file spells its account otherwise than the name service does. */
    struct name_map respelt_files, respelt_accounts;
    bool force;
    size_t users;
    size_t files_changed;
    uint32_t lost_routes; /* that some administrator has a key for, and would not have */
    char loser[FI_USER_MAX + 1];
};

/* A bit for each route. */
static uint32_t routes_open(const struct syncing *syncing, const struct fi_credentials *list)
{
    uint32_t routes = 0;

    for (size_t i = 0; i < list->count; i++) {
        if (fi_revoked_has(&syncing->changes.registry.revoked, &list->items[i].id))
            continue;
        for (enum fi_route route = FI_ROUTE_LOCAL; route < FI_ROUTE_END; route++)
            routes |=
                fi_credential_counts(&list->items[i], route, fi_date_today()) ? 1U << route : 0;
    }
    /* Trading an OpenSSH key for one of FaceIn's own is a step up, not a loss. */
    return routes != 0 ? routes | 1U << FI_ROUTE_SSH_AGENT : 0;
}

static bool is_administrator(const struct syncing *syncing, const char *user,
                             enum answer *administrator, struct fi_fault *fault)
{
    struct person person;
    const bool found = person_load(&person, user, &syncing->changes.settings, fault);

    *administrator = found && person.administrator ? ANSWER_YES : ANSWER_NO;
    if (found && person.account.uid != 0 && person.uses_sudo == ANSWER_UNKNOWN)
        *administrator = ANSWER_UNKNOWN;
    return found || fault->reason == FI_UNKNOWN_USER ||
           fi_fail_at(fault, "cannot tell, short of --force, whether %s is an administrator",
                      fi_shown(user).text);
}

static bool note_loss(struct syncing *syncing, const char *user, const struct fi_user_file *old,
                      const struct fi_user_file *wanted, struct fi_fault *fault)
{
    const uint32_t lost =
        routes_open(syncing, &old->credentials) & ~routes_open(syncing, &wanted->credentials);
    enum answer administrator = ANSWER_UNKNOWN;

    if (syncing->force || (lost & ~syncing->lost_routes) == 0)
        return true;
    if (!is_administrator(syncing, user, &administrator, fault))
        return false;
    if (administrator != ANSWER_NO) {
        syncing->lost_routes |= lost;
        syncing->loser[0] = '\0';
        fi_append(syncing->loser, sizeof syncing->loser, "%s", user);
    }
    return true;
}

static bool same_line(const struct fi_credential *a, const struct fi_credential *b)
{
    char first[FI_CREDENTIAL_LINE_SIZE];
    char second[FI_CREDENTIAL_LINE_SIZE];

    return fi_credential_format(a, first) && fi_credential_format(b, second) &&
           strcmp(first, second) == 0;
}

static void note_differences(struct changes *changes, const char *user,
                             const struct fi_credentials *old, const struct fi_credentials *wanted)
{
    for (size_t i = 0; i < old->count; i++) {
        if (fi_credentials_find(wanted, &old->items[i].id) == NULL)
            changes_note(changes, CHANGE_REMOVE, user, &old->items[i]);
    }
    for (size_t i = 0; i < wanted->count; i++) {
        const struct fi_credential *const twin = fi_credentials_find(old, &wanted->items[i].id);

        if (twin == NULL || !same_line(twin, &wanted->items[i]))
            changes_note(changes, twin == NULL ? CHANGE_ADD : CHANGE_UPDATE, user,
                         &wanted->items[i]);
    }
}

static bool replace_user(struct syncing *syncing, const char *user,
                         const struct fi_user_file *wanted, struct fi_fault *fault)
{
    const struct fi_span text = fi_file_span(&wanted->file);
    struct fi_user_file old = {0};
    bool ok = changes_read(&syncing->changes, user, &old, fault);
    const bool same = (old.file.text != NULL) == (text.length > 0) &&
                      old.file.length == text.length &&
                      memcmp(fi_file_span(&old.file).text, text.text, text.length) == 0;

    if (ok && !same) {
        syncing->files_changed++;
        note_differences(&syncing->changes, user, &old.credentials, &wanted->credentials);
        ok = note_loss(syncing, user, &old, wanted, fault) &&
             changes_stage(&syncing->changes, user, text, fault);
    }
    fi_user_file_free(&old);
    return ok;
}

static bool note_spelling(struct syncing *syncing, const char *file, const char *user,
                          struct fi_fault *fault)
{
    if (strcmp(file, user) == 0)
        return true;
    if (checkout_has(&syncing->checkout, user) ||
        name_map_find(&syncing->respelt_accounts, user) != NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s and another file there are both for the account %s, so nothing was "
                        "changed; merge them",
                        fi_shown(fi_path_in(syncing->checkout.path, file).text).text,
                        fi_shown(user).text);
    return (name_map_add(&syncing->respelt_files, file, 0) != NULL &&
            name_map_add(&syncing->respelt_accounts, user, 0) != NULL) ||
           fi_fail(fault, FI_NO_MEMORY);
}

/* Goes on past a mistake, so that one run names them all. */
static bool stage_checkout(struct syncing *syncing, struct fi_fault *fault)
{
    const char *file;
    bool ok = true;

    while (ok && (file = checkout_next(&syncing->checkout)) != NULL) {
        struct fi_user_file wanted = {0};
        struct roster_name user;

        roster_account_name(&user, file);
        if (checkout_read(&syncing->checkout, file, user.text, &wanted) &&
            syncing->checkout.mistakes == 0)
            ok = note_spelling(syncing, file, user.text, fault) &&
                 replace_user(syncing, user.text, &wanted, fault);
        fi_user_file_free(&wanted);
        progress_count(++syncing->users, -1);
    }
    return ok && checkout_sound(&syncing->checkout, fault);
}

static bool stage_deletion(void *context, const char *user, struct fi_fault *fault)
{
    struct syncing *const syncing = context;

    return name_map_find(&syncing->respelt_accounts, user) != NULL ||
           (checkout_has(&syncing->checkout, user) &&
            name_map_find(&syncing->respelt_files, user) == NULL) ||
           replace_user(syncing, user, &(struct fi_user_file){0}, fault);
}

/* Each route that an administrator loses must stay open to another. */
static bool spares_administrators(struct syncing *syncing, struct fi_fault *fault)
{
    uint32_t lost = syncing->lost_routes;
    const char *user;
    bool ok = true;

    rewinddir(syncing->checkout.listing);
    syncing->checkout.quiet = true;
    while (ok && lost != 0 && (user = checkout_next(&syncing->checkout)) != NULL) {
        struct fi_user_file wanted = {0};
        enum answer administrator = ANSWER_UNKNOWN;
        struct roster_name account;

        roster_account_name(&account, user);
        ok = is_administrator(syncing, user, &administrator, fault);
        if (administrator == ANSWER_YES &&
            checkout_read(&syncing->checkout, user, account.text, &wanted))
            lost &= ~routes_open(syncing, &wanted.credentials);
        fi_user_file_free(&wanted);
    }
    return ok &&
           (lost == 0 ||
            fi_failf(fault, FI_BAD_INPUT,
                     "this would take the last administrator's key from %s, or leave one that "
                     "serves fewer routes, so nothing was changed; put an administrator's key "
                     "in %s, or pass --force",
                     fi_shown(syncing->loser).text, fi_shown(syncing->checkout.path).text));
}

static void conclude(const struct syncing *syncing)
{
    const size_t *const counts = syncing->changes.counts;

    progress_clear();
    if (syncing->files_changed == 0)
        printf("unchanged: the registry matches %s.\n", fi_shown(syncing->checkout.path).text);
    else
        printf("%s: %zu user file%s; keys: %zu added, %zu updated, %zu removed.\n",
               syncing->changes.dry_run ? "would be changed" : "changed", syncing->files_changed,
               syncing->files_changed == 1 ? "" : "s", counts[CHANGE_ADD], counts[CHANGE_UPDATE],
               counts[CHANGE_REMOVE]);
}

int run_sync(const struct cli_call *call)
{
    struct syncing syncing = {0};
    struct changes *const changes = &syncing.changes;
    bool dry_run = false;
    const struct cli_argument arguments[] = {
        {"DIR", "a directory with one file of keys for each user", .value = &syncing.checkout.path},
        {"--dry-run", "show what would change, and write nothing", .flag = &dry_run},
        {"--force", "go on even if the last administrator's key would go", .flag = &syncing.force},
        {"--trust-file", "accept a directory that others than root can write",
         .flag = &syncing.checkout.trusted},
        {0},
    };
    struct fi_fault fault;

    cli_parse(call, arguments);
    syncing.checkout.revoked = &changes->registry.revoked;
    const bool ok = changes_begin(changes, "sync", dry_run, &fault) &&
                    checkout_open(&syncing.checkout, &fault) && changes_lock(changes, &fault) &&
                    stage_checkout(&syncing, &fault) &&
                    (changes->registry.directory.fd < 0 ||
                     account_each_enrolled(&changes->settings, stage_deletion, &syncing, &fault)) &&
                    spares_administrators(&syncing, &fault) &&
                    changes_commit(changes, syncing.checkout.path, &fault);
    if (ok)
        conclude(&syncing);
    name_map_free(&syncing.respelt_files);
    name_map_free(&syncing.respelt_accounts);
    checkout_close(&syncing.checkout);
    changes_end(changes);
    return cli_status(ok, &fault);
}
