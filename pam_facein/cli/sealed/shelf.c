#include "pam_facein/cli/sealed/shelf.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/sealed/backups.h"
#include "pam_facein/cli/sealed/own_file.h"
#include "pam_facein/cli/stack/buffer.h"

#define LOCK_NAME SECRET_RESERVED "/.lock"
#define LOCK_MS 5000
#define IDENTITY_SUFFIX ".identity"

struct fi_path shelf_path(const struct store *store, const char *name, const char *suffix)
{
    struct fi_path path = fi_path_in(store->directory, name);

    fi_append(path.text, sizeof path.text, "%s", suffix);
    return path;
}

bool shelf_lock(struct store *store, struct fi_fault *fault)
{
    const struct fi_path path = shelf_path(store, LOCK_NAME, "");
    const struct fi_shown shown = fi_shown(path.text);

    store->holder.direct = true;
    if (!own_file_make_parents(path.text, fault))
        return false;
    if (store->lock < 0)
        store->lock = open(path.text, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    if (store->lock >= 0 && fi_lock_within(store->lock, LOCK_MS))
        return true;
    if (errno == EWOULDBLOCK)
        return fi_failf(fault, FI_FILE_UNWRITABLE,
                        "another facein is changing your entries; try again when it has ended");
    return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot lock %s", shown.text);
}

static void keep_damage(void *context, const char *message)
{
    fi_failf(context, FI_FILE_DAMAGED,
             "%s; put back a sound copy, or move it away and run 'facein secret restore'", message);
}

bool shelf_keys(struct fi_credentials *list, const struct store *store, const char *file,
                struct fi_fault *fault)
{
    const struct fi_path path = shelf_path(store, file, "");
    struct fi_damage damage = {.report = keep_damage, .context = fault};
    struct fi_file text;

    const bool ok = own_file_read(&text, path.text, FI_CREDENTIAL_FILE_MAX, fault) &&
                    fi_credentials_parse(list, fi_file_span(&text), path.text, &damage, fault);
    fi_file_free(&text);
    return ok && damage.count == 0;
}

static void add_lines(struct buffer *lines, struct buffer *identities,
                      const struct fi_credential *credential)
{
    char line[FI_CREDENTIAL_LINE_SIZE];
    char identity[AGE_PRF_IDENTITY_SIZE];

    if (!fi_credential_format(credential, line) || !age_prf_identity(identity, credential)) {
        lines->failed = identities->failed = true;
        return;
    }
    buffer_print(lines, "%s\n", line);
    buffer_print(identities, "%s\n", identity);
}

static bool write_buffer(const struct fi_path path, struct buffer *buffer, struct fi_fault *fault)
{
    struct fi_file text = {0};
    const bool ok = buffer_finish(buffer, &text, fault) &&
                    own_file_replace(path.text, 0600, fi_file_span(&text), fault);

    fi_file_free(&text);
    return ok;
}

bool shelf_add_key(const struct store *store, const char *file,
                   const struct fi_credential *credential, struct fi_fault *fault)
{
    struct buffer lines = {0}, identities = {0};
    struct fi_credentials old = {0};
    bool ok = shelf_keys(&old, store, file, fault);

    buffer_print(&lines, "# No secret, but the key opens nothing without it: keep a copy.\n");
    add_lines(&lines, &identities, credential);
    for (size_t i = 0; i < old.count; i++) {
        if (!fi_key_id_equal(&old.items[i].id, &credential->id))
            add_lines(&lines, &identities, &old.items[i]);
    }
    if (ok && old.count >= SHELF_KEYS_MAX && fi_credentials_find(&old, &credential->id) == NULL)
        ok = fi_failf(fault, FI_FILE_UNWRITABLE,
                      "%s has its limit of %d keys; delete the lines of some that are gone",
                      fi_shown(shelf_path(store, file, "").text).text, SHELF_KEYS_MAX);
    ok = ok && write_buffer(shelf_path(store, file, IDENTITY_SUFFIX), &identities, fault) &&
         write_buffer(shelf_path(store, file, ""), &lines, fault);
    fi_file_free(&lines.content);
    fi_file_free(&identities.content);
    fi_credentials_free(&old);
    return ok;
}

bool shelf_load(struct store *store, struct fi_fault *fault)
{
    fi_credentials_free(&store->daily);
    return shelf_keys(&store->daily, store, SHELF_DAILY, fault) &&
           backups_read(&store->backups, store->account.name, fault);
}

static bool add_name(struct names *names, const char *file, struct fi_fault *fault)
{
    const size_t length = strlen(file);
    const size_t suffix = strlen(SECRET_SUFFIX);
    char name[SECRET_NAME_MAX + 1];
    struct fi_fault ignored;

    if (length <= suffix || strcmp(file + length - suffix, SECRET_SUFFIX) != 0 ||
        !fi_span_copy((struct fi_span){file, length - suffix}, name, sizeof name) ||
        !secret_check_name(name, &ignored))
        return true;
    if (names->count == SHELF_ENTRIES_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "there are more than %d entries; remove some",
                        SHELF_ENTRIES_MAX);
    char **const items = reallocarray(names->items, names->count + 1, sizeof *items);
    if (items == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    names->items = items;
    items[names->count] = strdup(name);
    return items[names->count++] != NULL || fi_fail(fault, FI_NO_MEMORY);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static bool cannot_list(const char *path, int error, struct fi_fault *fault)
{
    const struct fi_shown shown = fi_shown(path);

    errno = error;
    return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot read %s", shown.text);
}

bool shelf_names(struct names *names, const struct store *store, struct fi_fault *fault)
{
    struct fi_path root = {""};

    fi_append(root.text, sizeof root.text, "%s", store->directory);
    FTS *const tree = fts_open((char *[]){root.text, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    bool ok = tree != NULL || cannot_list(root.text, errno, fault);
    FTSENT *found;

    while (ok && (found = fts_read(tree)) != NULL) {
        if (found->fts_level > 0 && found->fts_name[0] == '.')
            fts_set(tree, found, FTS_SKIP);
        else if (found->fts_info == FTS_F && found->fts_level > 0)
            ok = add_name(names, found->fts_path + strlen(root.text) + 1, fault);
        else if (found->fts_info == FTS_DNR || found->fts_info == FTS_ERR ||
                 found->fts_info == FTS_NS)
            ok =
                found->fts_errno == ENOENT || cannot_list(found->fts_path, found->fts_errno, fault);
    }
    ok = ok && (errno == 0 || cannot_list(root.text, errno, fault));
    if (tree != NULL)
        fts_close(tree);
    if (ok && names->count > 0)
        qsort((void *)names->items, names->count, sizeof *names->items, compare_names);
    return ok;
}

void names_free(struct names *names)
{
    for (size_t i = 0; i < names->count; i++)
        free(names->items[i]);
    free((void *)names->items);
    *names = (struct names){0};
}

bool store_has(const struct store *store, const char *name, bool *exists, struct fi_fault *fault)
{
    struct fi_fault ignored;
    struct stat status;

    *exists = false;
    if (!secret_check_name(name, &ignored))
        return true;
    const struct fi_path path = shelf_path(store, name, SECRET_SUFFIX);
    const struct fi_shown shown = fi_shown(path.text);
    *exists = stat(path.text, &status) == 0;
    return *exists || errno == ENOENT || errno == ENOTDIR ||
           fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot look for %s", shown.text);
}

bool shelf_require(const struct store *store, const char *name, struct fi_fault *fault)
{
    struct fi_nearest nearest = {.typed = fi_span_of(name)};
    struct names names = {0};
    bool exists = false;

    if (!secret_check_name(name, fault) || !store_has(store, name, &exists, fault))
        return false;
    if (!exists && shelf_names(&names, store, fault)) {
        for (size_t i = 0; i < names.count; i++)
            fi_nearest_offer(&nearest, names.items[i]);
        fi_failf(fault, FI_BAD_INPUT, "%s has no entry %s%s", fi_shown(store->account.name).text,
                 name, fi_nearest_advice(&nearest, "", "", "; see 'facein secret list'").text);
    }
    names_free(&names);
    return exists;
}
