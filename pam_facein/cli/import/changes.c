#include "pam_facein/cli/import/changes.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/owners.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/progress.h"

struct change {
    enum change_kind kind;
    char user[FI_USER_MAX + 1];
    char label[FI_LABEL_MAX + 1];
    struct fi_key_id id;
    struct route_names routes;
    bool always_verify;
    uint32_t expires;
};

static const struct verb {
    const char *plain;
    const char *past;
} verbs[CHANGE_KINDS] = {
    [CHANGE_ADD] = {"add", "Added"},
    [CHANGE_UPDATE] = {"update", "Updated"},
    [CHANGE_REMOVE] = {"remove", "Removed"},
};

struct route_names routes_served(const struct fi_credential *credential)
{
    struct route_names names = {""};

    for (enum fi_route route = FI_ROUTE_LOCAL; route < FI_ROUTE_END; route++) {
        if (fi_route_listed_as(route) == route && fi_credential_serves(credential, route))
            fi_append(names.text, sizeof names.text, "%s%s", names.text[0] != '\0' ? ", " : "",
                      fi_route_name(route));
    }
    return names;
}

bool changes_begin(struct changes *changes, const char *command, bool dry_run,
                   struct fi_fault *fault)
{
    *changes =
        (struct changes){.command = command, .dry_run = dry_run, .registry.directory.fd = -1};
    if ((!dry_run && !account_require_root(command, fault)) ||
        !account_settings(&changes->settings, "", fault))
        return false;
    changes->listed = calloc(CHANGES_LISTED_MAX, sizeof *changes->listed);
    return (changes->listed != NULL || fi_fail(fault, FI_NO_MEMORY)) &&
           fi_registry_open(&changes->registry, changes->settings.registry, FI_ABSENT_IS_EMPTY,
                            fault);
}

bool changes_lock(struct changes *changes, struct fi_fault *fault)
{
    if (changes->locked || changes->dry_run)
        return true;
    changes->locked = true;
    fi_directory_close(&changes->registry.directory);
    return fi_batch_begin(&changes->batch, changes->settings.registry, FI_EDIT_LOCK_WAIT_MS,
                          fault) &&
           fi_directory_open(&changes->registry.directory, changes->settings.registry,
                             FI_ABSENT_FAILS, fault);
}

bool changes_read(const struct changes *changes, const char *user, struct fi_user_file *file,
                  struct fi_fault *fault)
{
    struct fi_registry registry = changes->registry;

    /* A file may name one account twice, in two spellings. */
    if (changes->locked && faccessat(changes->batch.staging.fd, user, F_OK, 0) == 0)
        registry.directory = changes->batch.staging;
    return fi_registry_read(&registry, user, file, &(struct fi_damage){0}, fault);
}

bool changes_stage(struct changes *changes, const char *user, struct fi_span text,
                   struct fi_fault *fault)
{
    return changes->dry_run || fi_batch_stage(&changes->batch, user, text, fault);
}

static void tell(const struct changes *changes, const struct change *change)
{
    const struct verb *const verb = &verbs[change->kind];

    progress_clear();
    printf("%s%s key \"%s\" for %s (id %s)", changes->dry_run ? "Would " : "",
           changes->dry_run ? verb->plain : verb->past, fi_shown(change->label).text,
           fi_shown(change->user).text, fi_key_id_text(&change->id).text);
    if (change->kind != CHANGE_REMOVE) {
        printf("; routes: %s", change->routes.text);
        if (change->always_verify)
            fputs("; always asks for a PIN or fingerprint", stdout);
        if (change->expires != 0)
            printf("; expires %s", fi_date_text(change->expires).text);
    }
    puts(".");
}

void changes_note(struct changes *changes, enum change_kind kind, const char *user,
                  const struct fi_credential *credential)
{
    struct change change = {.kind = kind,
                            .id = credential->id,
                            .routes = routes_served(credential),
                            .always_verify = credential->always_verify,
                            .expires = credential->expires};

    fi_append(change.user, sizeof change.user, "%s", user);
    fi_append(change.label, sizeof change.label, "%s", credential->label);
    changes->counts[kind]++;
    if (changes->dry_run)
        tell(changes, &change);
    else if (changes->listed_count < CHANGES_LISTED_MAX)
        changes->listed[changes->listed_count++] = change;
}

size_t changes_total(const struct changes *changes)
{
    return changes->counts[CHANGE_ADD] + changes->counts[CHANGE_UPDATE] +
           changes->counts[CHANGE_REMOVE];
}

static void audit(const struct changes *changes, const struct change *change)
{
    const struct fi_key_id_text id = fi_key_id_text(&change->id);

    cli_audit(changes->command,
              (const char *const[]){"change", verbs[change->kind].plain, "user", change->user,
                                    "key", change->label, "id", id.text, NULL});
}

static void tell_unlisted(const struct changes *changes, const char *origin)
{
    char unlisted[24] = "";
    const size_t total = changes_total(changes);

    if (total == changes->listed_count)
        return;
    fi_append(unlisted, sizeof unlisted, "%zu", total - changes->listed_count);
    printf("And %s more; 'facein list' shows every key.\n", unlisted);
    cli_audit(changes->command, (const char *const[]){"more", unlisted, "from", origin, NULL});
}

bool changes_commit(struct changes *changes, const char *origin, struct fi_fault *fault)
{
    if (!changes->locked)
        return true;
    progress_say("Writing to disk");
    const bool ok = fi_batch_commit(&changes->batch, fault);
    progress_clear();
    if (!ok) {
        cli_audit(changes->command,
                  (const char *const[]){"result", "partial", "from", origin, NULL});
        fi_append(fault->message, sizeof fault->message,
                  "; some users may have been changed, so run the command again");
        return false;
    }
    /* All before any output, which may block or end us on a closed pipe. */
    for (size_t i = 0; i < changes->listed_count; i++)
        audit(changes, &changes->listed[i]);
    for (size_t i = 0; i < changes->listed_count; i++) {
        if (changes->listed[i].kind == CHANGE_ADD)
            owner_record(changes->listed[i].user, &changes->listed[i].id);
    }
    for (size_t i = 0; i < changes->listed_count; i++)
        tell(changes, &changes->listed[i]);
    tell_unlisted(changes, origin);
    return true;
}

void changes_end(struct changes *changes)
{
    progress_clear();
    if (changes->locked)
        fi_batch_end(&changes->batch);
    fi_registry_close(&changes->registry);
    free(changes->listed);
}
