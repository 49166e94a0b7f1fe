#include "pam_facein/cli/import/importer.h"

#include <string.h>

#include "common/base/clock.h"
#include "pam_facein/cli/import/merge.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/progress.h"
#include "pam_facein/cli/ui/terminal.h"

/* Courtesies that would make a large import slow, or bury its report. */
#define SMALL_IMPORT_USERS 100

void importer_skip(struct importer *importer, struct place place, const char *reason)
{
    char entry[48] = "";

    if (place.entry > 0)
        fi_append(entry, sizeof entry, " credential %zu", place.entry);
    progress_clear();
    cli_warn("%s:%zu: skipped%s: %s", importer->source.name.text, place.line, entry, reason);
    importer->result->skipped++;
}

static bool is_barred(const struct importer *importer, const struct fi_key_id *id)
{
    bool barred = importer->barred_count > FI_COUNT(importer->barred);

    for (size_t i = 0; !barred && i < importer->barred_count; i++)
        barred = fi_key_id_equal(&importer->barred[i], id);
    return barred;
}

void importer_bar(struct importer *importer, const struct fi_key_id *id)
{
    if (is_barred(importer, id))
        return;
    if (importer->barred_count < FI_COUNT(importer->barred))
        importer->barred[importer->barred_count] = *id;
    importer->barred_count++;
}

static bool acceptable(const struct importer *importer, const struct fi_credential *credential,
                       struct fi_fault *cause)
{
    if (fi_revoked_has(&importer->changes.registry.revoked, &credential->id))
        return fi_failf(cause, FI_REVOKED, "key %s has been revoked; enrol a new credential",
                        fi_key_id_text(&credential->id).text);
    if (fi_credential_expired(credential, fi_date_today()))
        return fi_failf(cause, FI_EXPIRED, "it expired on %s; enrol a new credential",
                        fi_date_text(credential->expires).text);
    return !is_barred(importer, &credential->id) ||
           fi_failf(cause, FI_BAD_INPUT,
                    "a skipped line above may restrict the same key; give this line alone only if "
                    "the key may do all that the user may");
}

bool importer_offer(struct importer *importer, struct place place, const char *user,
                    struct fi_credential *credential, struct fi_fault *fault)
{
    struct fi_fault cause;

    if (strcmp(user, importer->current) != 0) {
        if (!importer_settle(importer, fault))
            return false;
        importer->current[0] = '\0';
        fi_append(importer->current, sizeof importer->current, "%s", user);
    }
    if (credential->added == 0)
        credential->added = fi_date_today();
    if (acceptable(importer, credential, &cause) &&
        fi_credentials_add(&importer->offered, credential, &cause))
        importer->places[importer->offered.count - 1] = place;
    else if (cause.reason == FI_NO_MEMORY)
        return fi_fail(fault, FI_NO_MEMORY);
    else
        importer_skip(importer, place, cause.message);
    return true;
}

static bool key_is_elsewhere(const struct fi_fault *fault)
{
    return fault->reason == FI_NO_KEY || fault->reason == FI_FOREIGN_KEY;
}

/*
 * Only a key attached here counts. An agent would prove nothing, since whatever can plant a line in
 * the user's file can also start an agent that holds it.
 */
static bool prove(const struct importer *importer, struct fi_credential *credential,
                  struct fi_fault *fault)
{
    const struct fi_credentials only = {credential, 1};
    struct fi_settings settings;
    struct key_round round = {.user = importer->current,
                              .service = "facein",
                              .credentials = &only,
                              .settings = &settings,
                              .purpose = FI_PURPOSE_ENROLMENT,
                              .route = FI_ROUTE_LOCAL};

    if (!fi_credential_serves(credential, FI_ROUTE_LOCAL))
        return fi_failf(fault, FI_NO_ROUTE,
                        "a public key alone cannot be proved; import its key file");
    if (importer->request->dry_run)
        return true;
    fi_settings_default(&settings);
    settings.verification_required = credential->always_verify;
    fflush(stdout);
    fprintf(stderr, "Checking that key \"%s\" (id %s) is attached here.\n",
            fi_shown(credential->label).text, fi_key_id_text(&credential->id).text);
    while (!key_prove(&round, fault)) {
        if (!key_is_elsewhere(fault))
            return false;
        if (importer->request->yes ||
            !terminal_confirm("No attached key holds it. Plug that key in and try again?", false))
            return fi_failf(fault, FI_NO_KEY, "no attached key holds it; plug that key in");
    }
    return true;
}

static bool corrects_rp_id(const struct importer *importer, const struct fi_credential *credential)
{
    const char *const origin = importer->request->origin;
    const char *const appid = importer->request->appid;

    return (origin != NULL && strcmp(origin, credential->rp_id) == 0) ||
           (appid != NULL && strcmp(appid, credential->rp_id) == 0);
}

static void note_present(struct importer *importer, const struct fi_credential *stored)
{
    importer->result->present++;
    if (importer->users <= SMALL_IMPORT_USERS)
        printf("Key \"%s\" is already registered for %s (id %s); routes: %s.\n",
               fi_shown(stored->label).text, fi_shown(importer->current).text,
               fi_key_id_text(&stored->id).text, routes_served(stored).text);
}

/* Keeps only proved offers: the file is read with no lock here, and may change before the merge. */
static bool drop_unproved(struct importer *importer, struct fi_fault *fault)
{
    struct fi_credentials *const offered = &importer->offered;
    struct fi_user_file file = {0};
    size_t kept = 0;
    bool ok = changes_read(&importer->changes, importer->current, &file, fault);

    for (size_t i = 0; ok && i < offered->count; i++) {
        struct fi_credential planned = offered->items[i];
        const bool corrects = corrects_rp_id(importer, &planned);
        struct fi_fault cause;

        if (merge_plan(&file.credentials, &planned, corrects) == MERGE_NOTHING) {
            note_present(importer, &planned);
            continue;
        }
        /* The proof is of the offer, handle and RP ID included, and not of the stored line. */
        if (prove(importer, &offered->items[i], &cause)) {
            offered->items[kept] = offered->items[i];
            importer->places[kept++] = importer->places[i];
            continue;
        }
        fi_fail_at(&cause, "key %s gave no live proof", fi_key_id_text(&planned.id).text);
        fi_append(cause.message, sizeof cause.message, ", or check the file and pass --trust-file");
        importer_skip(importer, importer->places[i], cause.message);
    }
    offered->count = kept;
    fi_user_file_free(&file);
    return ok;
}

static bool merge(struct importer *importer, struct fi_user_file *file, size_t index,
                  struct fi_fault *fault)
{
    struct fi_credential *const credential = &importer->offered.items[index];
    const enum merge_effect effect =
        merge_plan(&file->credentials, credential, corrects_rp_id(importer, credential));

    if (effect == MERGE_NOTHING)
        note_present(importer, credential);
    else if (fi_user_file_put(file, credential, fault))
        changes_note(&importer->changes, effect == MERGE_ADD ? CHANGE_ADD : CHANGE_UPDATE,
                     importer->current, credential);
    else if (fault->reason == FI_BAD_INPUT)
        importer_skip(importer, importer->places[index], fault->message);
    else
        return false;
    return true;
}

bool importer_settle(struct importer *importer, struct fi_fault *fault)
{
    struct changes *const changes = &importer->changes;
    struct fi_user_file file = {0};

    if (importer->needs_proof && importer->offered.count > 0 && !drop_unproved(importer, fault))
        return false;
    if (importer->offered.count == 0)
        return true;
    if (++importer->users <= SMALL_IMPORT_USERS &&
        !roster_account_name(&(struct roster_name){""}, importer->current))
        cli_warn("there is no user \"%s\" here now; an account made with that name gets these keys",
                 fi_shown(importer->current).text);
    const size_t before = changes_total(changes);
    bool ok =
        changes_lock(changes, fault) && changes_read(changes, importer->current, &file, fault);
    for (size_t i = 0; ok && i < importer->offered.count; i++)
        ok = merge(importer, &file, i, fault);
    ok = ok && (changes_total(changes) == before ||
                changes_stage(changes, importer->current, fi_file_span(&file.file), fault));
    fi_user_file_free(&file);
    fi_credentials_free(&importer->offered);
    progress_count(importer->users, source_percent(&importer->source));
    return ok;
}
