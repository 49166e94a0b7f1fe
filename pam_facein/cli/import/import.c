#include "pam_facein/cli/import/import.h"

#include <pwd.h>
#include <string.h>

#include "pam_facein/cli/import/import_format.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/progress.h"

/* The first line that any format recognises decides. */
static bool recognise(struct intake *intake, const struct import_format **format,
                      struct fi_fault *fault)
{
    struct source *const source = &intake->source;
    struct fi_span line;
    bool empty = true;

    *format = NULL;
    while (*format == NULL && source_next(source, &line)) {
        *format = import_format_of(line);
        empty = false;
    }
    source_rewind(source);
    if (!source_finished(source, fault))
        return false;
    if (empty)
        return fi_failf(fault, FI_BAD_INPUT, "%s is empty; it should hold a key on each line",
                        source->name.text);
    if (*format == NULL)
        return fi_failf(fault, FI_BAD_INPUT, "%s holds no FaceIn line%s; see facein-import(1)",
                        source->name.text,
                        intake->request->adding
                            ? " or OpenSSH public key"
                            : ", pam_u2f credential, OpenSSH key or passkey: value");
    return !intake->request->adding || (*format)->complete ||
           fi_failf(fault, FI_BAD_INPUT, "%s is %s; give it to 'facein import'", source->name.text,
                    (*format)->name);
}

static bool take_user(struct intake *intake, const char *name, struct fi_fault *fault)
{
    struct account account;

    if (!account_find(&account, name, fault))
        return false;
    memcpy(intake->user, account.name, sizeof intake->user);
    return true;
}

/* Whoever can write the file could otherwise give themselves anybody's account. */
static bool confine_to_writer(struct intake *intake, struct fi_fault *fault)
{
    const struct writers *const writers = &intake->source.writers;
    const char *const name = intake->source.name.text;
    const char *const asked = intake->request->user;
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
    intake->confined = true;
    intake->needs_proof = !intake->request->trust_file;
    printf("Not only root can write %s, so it imports for %s alone%s.\n", name, fi_shown(user).text,
           intake->needs_proof ? ", and each key needs a live proof" : "");
    return take_user(intake, user, fault);
}

/* That a pipe or a redirected file is root's says nothing about who chose its content. */
static bool doubt_stream(struct intake *intake, struct fi_fault *fault)
{
    const char *const name = intake->source.name.text;

    if (intake->request->user == NULL)
        return fi_failf(fault, FI_FILE_UNSAFE,
                        "cannot tell who wrote %s; name the file itself, or check it and pass "
                        "--trust-file",
                        name);
    intake->needs_proof = true;
    printf("Anybody may have written %s, so each key needs a live proof.\n", name);
    return true;
}

/* No proof is possible, so the file may be only the user's or the caller's, who are warned. */
static bool check_added_file(const struct intake *intake, struct fi_fault *fault)
{
    const struct source *const source = &intake->source;
    const struct writers *const writers = &source->writers;
    struct account user;
    struct account caller;

    if (writers_root_alone(writers) || intake->request->trust_file)
        return true;
    if (!account_find(&user, intake->user, fault) || !account_find(&caller, NULL, fault))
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

static bool choose_user(struct intake *intake, const struct import_format *format,
                        struct fi_fault *fault)
{
    const struct import_request *const request = intake->request;

    if (request->user != NULL && !take_user(intake, request->user, fault))
        return false;
    if (request->adding)
        return check_added_file(intake, fault);
    if (!writers_root_alone(&intake->source.writers))
        return confine_to_writer(intake, fault);
    if (intake->source.second_hand && !request->trust_file)
        return doubt_stream(intake, fault);
    return request->user != NULL || format->names_users ||
           fi_failf(fault, FI_BAD_INPUT, "%s is %s, which names no user; say whose with --user",
                    intake->source.name.text, format->name);
}

static bool read_lines(struct intake *intake, struct fi_fault *fault)
{
    const struct import_request *const request = intake->request;
    struct fi_span line;

    while (source_next(&intake->source, &line)) {
        const struct place place = {intake->source.lines.number, 0};
        struct fi_credential credential = {0};

        if (import_read_line(&credential, line, intake->user, request->origin, request->adding,
                             fault)) {
            if (!intake_offer(intake, place, intake->user, &credential, fault))
                return false;
        } else if (fault->reason == FI_BAD_INPUT) {
            if (import_format_of(line) == &import_ssh_public && credential.suite != NULL)
                intake_bar(intake, &credential.id);
            intake_skip(intake, place, fault->message);
        } else {
            return false;
        }
    }
    return true;
}

static bool read_source(struct intake *intake, struct fi_fault *fault)
{
    const struct import_format *format = NULL;

    if (!recognise(intake, &format, fault) || format == NULL || !choose_user(intake, format, fault))
        return false;
    if (format == &import_passkey && intake->request->origin != NULL)
        printf("Using the RP ID %s, from --origin.\n", fi_shown(intake->request->origin).text);
    return (format->read_file != NULL ? format->read_file : read_lines)(intake, fault) &&
           source_finished(&intake->source, fault) && intake_settle(intake, fault);
}

static bool conclude(struct intake *intake, struct fi_fault *fault)
{
    struct import_result *const result = intake->result;
    const bool dry_run = intake->request->dry_run;

    result->added = intake->changes.counts[CHANGE_ADD];
    result->updated = intake->changes.counts[CHANGE_UPDATE];
    if (result->added + result->updated + result->present == 0)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s gave no usable credential%s%s; nothing was changed",
                        intake->source.name.text, intake->user[0] != '\0' ? " for " : "",
                        fi_shown(intake->user).text);
    if (!changes_commit(&intake->changes, intake->request->file, fault))
        return false;
    progress_clear();
    printf("%s%zu %s, %zu %s, %zu already registered, %zu skipped.\n",
           dry_run ? "Dry run, so nothing was changed: " : "", result->added,
           dry_run ? "to add" : "added", result->updated, dry_run ? "to update" : "updated",
           result->present, result->skipped);
    if (result->added > 0 && intake->changes.settings.registry_command[0] != '\0')
        cli_warn("warning: a key in this host's registry counts even if the registry command "
                 "restricts or drops it");
    return true;
}

bool import_file(const struct import_request *request, struct import_result *result,
                 struct fi_fault *fault)
{
    struct intake intake = {.request = request, .result = result, .source.fd = -1};

    *result = (struct import_result){0};
    const bool ok = changes_begin(&intake.changes, request->adding ? "add" : "import",
                                  request->dry_run, fault) &&
                    source_open(&intake.source, request->file, fault) &&
                    read_source(&intake, fault) && conclude(&intake, fault);
    fi_credentials_free(&intake.offered);
    source_close(&intake.source);
    changes_end(&intake.changes);
    return ok;
}
