/*
 * facein secret import. The order keeps each token in its file or in its entry, whenever this is
 * cut short: seal and read back, tell the program, and only then rewrite the file.
 */
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/sealed/store.h"
#include "pam_facein/cli/tokens/formats.h"
#include "pam_facein/cli/tokens/git_settings.h"
#include "pam_facein/cli/tokens/scan.h"
#include "pam_facein/cli/tokens/user_file.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/terminal.h"

struct import {
    bool dry_run;
    bool replace;
    char path[PATH_MAX];   /* absolute, but still the link if the file is one */
    char target[PATH_MAX]; /* with no link in it */
    char home[PATH_MAX];
    struct fi_shown shown;
    struct fi_file text;
    struct plan plan;
    const struct token_format *format;
    struct store *store;
    bool sealed[PLAN_ENTRIES_MAX]; /* the entry holds just this already */
    struct secret old;
};

/* A link's own name tells the kind of file, and its own directory is where "run" looks. */
static bool locate(struct import *import, const char *given, struct fi_fault *fault)
{
    const char *const home = environment_value("HOME");
    char directory[PATH_MAX] = "";

    import->shown = fi_shown(given);
    fi_append(directory, sizeof directory, "%s", given);
    if (realpath(given, import->target) == NULL ||
        realpath(dirname(directory), import->path) == NULL)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", import->shown.text);
    if (home == NULL || realpath(home, import->home) == NULL)
        return fi_failf(fault, FI_BAD_INPUT, "HOME names no directory; set it");
    return fi_append(import->path, sizeof import->path, "%s%s",
                     strcmp(import->path, "/") == 0 ? "" : "/",
                     span_after_last(fi_span_of(given), '/').text) ||
           fi_failf(fault, FI_BAD_INPUT, "the path is too long");
}

static bool is_tracked(const char *target)
{
    char directory[PATH_MAX] = "";
    struct fi_fault ignored;
    struct fi_reply reply;

    fi_append(directory, sizeof directory, "%s", target);
    const bool tracked =
        git_run((const char *const[]){"git", "-C", dirname(directory), "-c",
                                      "core.fsmonitor=", "--literal-pathspecs", "ls-files",
                                      "--error-unmatch", "--", target, NULL},
                &reply, &ignored);

    fi_reply_free(&reply);
    return tracked;
}

static bool inspect(const struct import *import, struct fi_fault *fault)
{
    const char *const name = import->shown.text;
    char directory[PATH_MAX] = "";
    struct stat status;

    fi_append(directory, sizeof directory, "%s", import->target);
    if (stat(import->target, &status) != 0 || access(dirname(directory), W_OK) != 0)
        return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot replace %s", name);
    if (status.st_uid != geteuid())
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is another user's; import it as its owner, without sudo", name);
    if (strcmp(import->path, import->target) != 0)
        cli_warn("%s is a symbolic link; what changes is %s", name, fi_shown(import->target).text);
    if (status.st_nlink > 1)
        cli_warn("%s has another hard link, which keeps the tokens; find and remove it", name);
    if (is_tracked(import->target))
        cli_warn("git tracks %s, so its history keeps the tokens; replace them", name);
    return true;
}

static bool take_step(struct import *import, token_step *step, struct fi_fault *fault)
{
    return step == NULL || step(&import->plan, fault);
}

static bool make_plan(struct import *import, struct fi_fault *fault)
{
    if (!user_file_read(&import->text, import->target, fault))
        return false;
    if (import->text.text == NULL)
        return fi_failf(fault, FI_BAD_INPUT, "%s is not a regular file; name the file itself",
                        import->shown.text);
    import->plan =
        (struct plan){.path = import->path, .home = import->home, .dry_run = import->dry_run};
    import->format = formats_read(&import->plan, fi_file_span(&import->text), fault);
    if (import->format == NULL ||
        (import->plan.count > 0 && !take_step(import, import->format->examine, fault)))
        return fi_fail_at(fault, "%s is left as it is", import->shown.text);
    return import->plan.count == 0 || inspect(import, fault);
}

static bool merge_unused(struct secret *entry, struct secret *old, struct fi_fault *fault)
{
    if (strstr(old->text, entry->text) == NULL && !secret_add(old, fi_span_of(entry->text), fault))
        return false;
    *entry = *old;
    return true;
}

static bool may_replace(const struct import *import, const char *name, struct fi_fault *fault)
{
    char question[2 * SECRET_NAME_MAX] = "";

    fi_append(question, sizeof question, "The entry %s holds other tokens. Replace them?", name);
    return import->replace || terminal_confirm(question, false) ||
           fi_failf(fault, FI_REFUSED,
                    "the entry %s holds other tokens, so nothing was changed; to replace them, "
                    "add --replace",
                    name);
}

/* Opens an entry of the same name, if there is one, and keeps what it holds or asks. */
static bool reconcile(struct import *import, size_t index, struct fi_fault *fault)
{
    static const struct asker asker = {"facein secret import", NULL};
    struct secret *const entry = import->plan.entries[index];
    bool exists, loses = false;

    if (!store_has(import->store, entry->name, &exists, fault))
        return false;
    if (!exists)
        return true;
    if (!store_release(import->store, entry->name, &asker, &import->old, fault))
        return false;
    if (entry == import->plan.unused)
        return merge_unused(entry, &import->old, fault);
    if (import->format->merge == NULL)
        loses = !secret_equal(entry, &import->old);
    else if (!import->format->merge(&import->plan, entry, &import->old, &loses, fault))
        return false;
    import->sealed[index] = secret_equal(entry, &import->old);
    return !loses || may_replace(import, entry->name, fault);
}

static bool seal_all(struct import *import, struct fi_fault *fault)
{
    const struct plan *const plan = &import->plan;
    bool ok = store_prepare(import->store, true, fault);

    for (size_t i = 0; ok && i < plan->count; i++)
        ok = reconcile(import, i, fault);
    for (size_t i = 0; ok && i < plan->count; i++) {
        ok = import->sealed[i] || store_seal(import->store, plan->entries[i], fault);
        if (ok)
            printf("Sealed %s.\n", plan->entries[i]->name);
    }
    return ok;
}

static bool carry_out(struct import *import, struct fi_fault *fault)
{
    if (!seal_all(import, fault) || !take_step(import, import->format->connect, fault) ||
        !user_file_replace(import->target, fi_file_span(&import->text),
                           fi_file_span(&import->plan.rewritten.content), fault))
        return fi_fail_at(fault, "%s is left as it is", import->shown.text);
    printf("Rewrote %s without them.\n", import->shown.text);
    return true;
}

static bool rehearse(const struct import *import, struct fi_fault *fault)
{
    for (size_t i = 0; i < import->plan.count; i++) {
        const char *const name = import->plan.entries[i]->name;
        bool exists;

        if (!store_has(import->store, name, &exists, fault))
            return false;
        printf("Would seal %s%s.\n", name, exists ? ", which exists and is compared first" : "");
    }
    printf("Would rewrite %s without them.\n", import->shown.text);
    return true;
}

static void conclude(const struct import *import)
{
    const struct plan *const plan = &import->plan;

    if (plan->unused != NULL)
        printf("%s is for tokens that stood in comments or were overridden; read it with 'facein "
               "secret get', and remove it.\n",
               plan->unused->name);
    printf("%.*s", SPAN_ARGUMENTS(fi_file_span(&plan->notes.content)));
    if (import->dry_run)
        puts("Nothing was changed.");
    else if (plan->count > 0)
        puts("Old copies may remain in backups, in snapshots and on the disk itself, so replace "
             "these tokens when you can.");
}

static bool import_file(struct import *import, const char *given, struct fi_fault *fault)
{
    import->store = store_open(fault);
    if (import->store == NULL || !locate(import, given, fault) || !make_plan(import, fault))
        return false;
    if (import->plan.count == 0)
        printf("%s holds no token to seal.\n", import->shown.text);
    else if (!(import->dry_run ? rehearse(import, fault) : carry_out(import, fault)))
        return false;
    const bool ok = take_step(import, import->format->tidy, fault);

    conclude(import);
    return ok;
}

int run_secret_import(const struct cli_call *call)
{
    static struct import import;
    const char *given = NULL;
    const struct cli_argument arguments[] = {
        {"--dry-run", "say what would be sealed and changed", .flag = &import.dry_run},
        {"--replace", "let the file's tokens replace sealed ones", .flag = &import.replace},
        {"FILE", "a .env, AWS credentials, git's store, docker's config", .value = &given},
        {0},
    };
    struct fi_fault fault;

    cli_parse(call, arguments);
    setvbuf(stdout, NULL, _IOLBF, 0);
    const bool ok = import_file(&import, given, &fault);

    store_close(import.store);
    plan_free(&import.plan);
    user_file_free(&import.text);
    secret_wipe(&import.old);
    return cli_status(ok, &fault);
}
