#include "pam_facein/cli/import/import.h"

#include <pwd.h>
#include <string.h>

#include "pam_facein/cli/import/import_format.h"
#include "pam_facein/cli/import/pasted.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/progress.h"

/* The first line that any format recognises decides. */
static bool recognise(struct importer *importer, const struct import_format **format,
                      struct fi_fault *fault)
{
    struct source *const source = &importer->source;
    struct fi_span line;
    bool empty = true;
    size_t buried = 0;

    *format = NULL;
    while (*format == NULL && source_next(source, &line)) {
        *format = import_format_of(line);
        empty = false;
        if (buried == 0 && import_line_is_buried(line))
            buried = source->lines.number;
    }
    source_rewind(source);
    if (!source_finished(source, fault))
        return false;
    if (empty)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is empty; it should hold a key on each line, with no # before it",
                        source->name.text);
    if (*format == NULL && buried != 0)
        return fi_failf(fault, FI_BAD_INPUT, "%s:%zu: " IMPORT_BURIED, source->name.text, buried);
    if (*format == NULL)
        return fi_failf(fault, FI_BAD_INPUT, "%s holds no FaceIn line%s; see facein-import(1)",
                        source->name.text,
                        importer->request->adding
                            ? " or OpenSSH public key"
                            : ", pam_u2f credential, OpenSSH key or passkey: value");
    return !importer->request->adding || (*format)->complete ||
           fi_failf(fault, FI_BAD_INPUT, "%s is %s; give it to 'facein import'", source->name.text,
                    (*format)->name);
}

static bool take_user(struct importer *importer, const char *name, struct fi_fault *fault)
{
    struct account account;

    if (!account_find(&account, name, fault))
        return false;
    memcpy(importer->user, account.name, sizeof importer->user);
    return true;
}

/* Whoever can write the file could otherwise give themselves anybody's account. */
static bool confine_to_writer(struct importer *importer, struct fi_fault *fault)
{
    const struct writers *const writers = &importer->source.writers;
    const char *const name = importer->source.name.text;
    const char *const asked = importer->request->user;
    const struct passwd *const entry = asked != NULL ? getpwnam(asked) : getpwuid(writers->owner);
    char user[FI_USER_MAX + 2] = "";

    if (writers->several || (asked == NULL && writers->owner == 0))
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "several users can write %s or a directory above it; check it, then import "
                        "a copy that only root can write%s",
                        name, writers->several ? "" : ", or name one user with --user");
    if (entry == NULL || (writers->owner != 0 && entry->pw_uid != writers->owner))
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "user id %u can write %s, so it imports for that user alone; for another, "
                        "check it, then import a copy that only root can write",
                        writers->owner, name);
    fi_append(user, sizeof user, "%s", entry->pw_name);
    importer->confined = true;
    importer->needs_proof = !importer->request->trust_file;
    printf("Not only root can write %s, so it imports for %s alone%s.\n", name, fi_shown(user).text,
           importer->needs_proof ? ", and each key needs a live proof" : "");
    return take_user(importer, user, fault);
}

/* That a pipe or a redirected file is root's says nothing about who chose its content. */
static bool doubt_stream(struct importer *importer, struct fi_fault *fault)
{
    const char *const name = importer->source.name.text;

    if (importer->request->user == NULL)
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "cannot tell who wrote %s; name the file itself, or check it and pass "
                        "--trust-file",
                        name);
    importer->needs_proof = true;
    printf("Anybody may have written %s, so each key needs a live proof.\n", name);
    return true;
}

/* No proof is possible, so the file may be only the user's or the caller's, who are warned. */
static bool check_added_file(const struct importer *importer, struct fi_fault *fault)
{
    const struct source *const source = &importer->source;
    const struct writers *const writers = &source->writers;
    struct account user;
    struct account caller;

    if (writers_root_alone(writers) || importer->request->trust_file)
        return true;
    if (!account_find(&user, importer->user, fault) || !account_find(&caller, NULL, fault))
        return false;
    if (writers->several || writers->everyone || writers->owner == 0 ||
        (writers->owner != user.uid && writers->owner != caller.uid))
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "somebody other than you and %s can write %s or a directory above it, so "
                        "it may hold a planted key; check it and pass --trust-file",
                        fi_shown(user.name).text, source->name.text);
    if (S_ISREG(source->status.st_mode))
        cli_warn("warning: not only root can write %s; compare each id below with the one that the "
                 "key's owner sees",
                 source->name.text);
    return true;
}

static bool choose_user(struct importer *importer, const struct import_format *format,
                        struct fi_fault *fault)
{
    const struct import_request *const request = importer->request;

    if (request->user != NULL && !take_user(importer, request->user, fault))
        return false;
    if (request->adding)
        return check_added_file(importer, fault);
    if (!writers_root_alone(&importer->source.writers))
        return confine_to_writer(importer, fault);
    if (importer->source.second_hand && !request->trust_file)
        return doubt_stream(importer, fault);
    return request->user != NULL || format->names_users ||
           fi_failf(fault, FI_BAD_INPUT, "%s is %s, which names no user; say whose with --user",
                    importer->source.name.text, format->name);
}

static bool read_lines(struct importer *importer, struct fi_fault *fault)
{
    const struct import_request *const request = importer->request;
    struct fi_span line;

    while (source_next(&importer->source, &line)) {
        const struct place place = {importer->source.lines.number, 0};
        struct fi_credential credential = {0};

        if (pasted_is_fence(line))
            continue;
        if (import_read_line(&credential, line, importer->user, request->origin, request->adding,
                             fault)) {
            if (!importer_offer(importer, place, importer->user, &credential, fault))
                return false;
        } else if (fault->reason == FI_BAD_INPUT) {
            if (import_format_of(line) == &import_ssh_public && credential.suite != NULL)
                importer_bar(importer, &credential.id);
            importer_skip(importer, place, fault->message);
        } else {
            return false;
        }
    }
    return true;
}

static bool read_source(struct importer *importer, struct fi_fault *fault)
{
    const struct import_format *format = NULL;

    if (!recognise(importer, &format, fault) || format == NULL ||
        !choose_user(importer, format, fault))
        return false;
    if (format == &import_passkey && importer->request->origin != NULL)
        printf("Using the RP ID %s, from --origin.\n", fi_shown(importer->request->origin).text);
    return (format->read_file != NULL ? format->read_file : read_lines)(importer, fault) &&
           source_finished(&importer->source, fault) && importer_settle(importer, fault);
}

static bool conclude(struct importer *importer, struct fi_fault *fault)
{
    struct import_result *const result = importer->result;
    const bool dry_run = importer->request->dry_run;

    result->added = importer->changes.counts[CHANGE_ADD];
    result->updated = importer->changes.counts[CHANGE_UPDATE];
    if (result->added + result->updated + result->present == 0)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s gave no usable credential%s%s; nothing was changed",
                        importer->source.name.text, importer->user[0] != '\0' ? " for " : "",
                        fi_shown(importer->user).text);
    if (!changes_commit(&importer->changes, importer->request->file, fault))
        return false;
    progress_clear();
    printf("%s%zu %s, %zu %s, %zu already registered, %zu skipped.\n",
           dry_run ? "Dry run, so nothing was changed: " : "", result->added,
           dry_run ? "to add" : "added", result->updated, dry_run ? "to update" : "updated",
           result->present, result->skipped);
    if (result->added > 0 && importer->changes.settings.registry_command[0] != '\0')
        cli_warn("warning: a key in this host's registry counts even if the registry command "
                 "restricts or drops it");
    return true;
}

bool import_file(const struct import_request *request, struct import_result *result,
                 struct fi_fault *fault)
{
    struct importer importer = {.request = request, .result = result, .source.fd = -1};

    *result = (struct import_result){0};
    const bool ok = changes_begin(&importer.changes, request->adding ? "add" : "import",
                                  request->dry_run, fault) &&
                    source_open(&importer.source, request->file, fault) &&
                    read_source(&importer, fault) && conclude(&importer, fault);
    fi_credentials_free(&importer.offered);
    source_close(&importer.source);
    changes_end(&importer.changes);
    return ok;
}
