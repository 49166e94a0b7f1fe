#include "pam_facein/cli/ssh/client_keys.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

bool client_keys_path(struct fi_path *path, struct fi_fault *fault)
{
    const char *const config = getenv("XDG_CONFIG_HOME");
    const char *const home = getenv("HOME");

    path->text[0] = '\0';
    if (config != NULL && config[0] == '/'
            ? fi_append(path->text, sizeof path->text, "%s/facein/keys", config)
            : home != NULL && home[0] == '/' &&
                  fi_append(path->text, sizeof path->text, "%s/.config/facein/keys", home))
        return true;
    return fi_failf(fault, FI_BAD_INPUT, "cannot place your keys file; set HOME");
}

static bool read_reporting(struct fi_credentials *list,
                           void (*report)(void *context, const char *message),
                           struct fi_fault *fault)
{
    struct fi_damage damage = {.report = report};
    struct fi_path path;
    struct fi_file file;

    if (!client_keys_path(&path, fault))
        return false;
    const int fd = open(path.text, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return errno == ENOENT ||
               fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot open %s", fi_shown(path.text).text);
    const bool ok = fi_file_read(&file, fd, path.text, FI_CREDENTIAL_FILE_MAX, fault) &&
                    fi_credentials_parse(list, fi_file_span(&file), path.text, &damage, fault);
    fi_file_free(&file);
    close(fd);
    return ok;
}

bool client_keys_read(struct fi_credentials *list, struct fi_fault *fault)
{
    return read_reporting(list, cli_report_damage, fault);
}

/* A laptop need have no registry, so whatever is wrong with it just means no more keys. */
static void add_enrolled(struct fi_credentials *list)
{
    struct fi_credentials enrolled = {0};
    struct fi_damage damage = {0};
    struct fi_settings settings;
    struct account account;
    struct fi_fault ignored;

    bool ok = account_find(&account, NULL, &ignored) &&
              fi_settings_load(&settings, "", NULL, 0, &damage, &ignored);
    /* A directory that is down must not hold up somebody who has keys of their own. */
    if (list->count > 0)
        settings.registry_command[0] = '\0';
    ok = ok && user_keys_load(&enrolled, &settings, account.name, &damage, &ignored);
    for (size_t i = 0; ok && i < enrolled.count; i++) {
        if (fi_credentials_find(list, &enrolled.items[i].id) == NULL)
            ok = fi_credentials_add(list, &enrolled.items[i], &ignored);
    }
    fi_credentials_free(&enrolled);
}

bool client_keys_load(struct fi_credentials *list, struct fi_fault *fault)
{
    if (!client_keys_read(list, fault))
        return false;
    add_enrolled(list);
    return true;
}

bool client_keys_for(struct fi_credentials *list, enum fi_route route, const char *label,
                     struct fi_fault *fault)
{
    struct fi_credentials all = {0};
    bool ok = client_keys_load(&all, fault);

    for (size_t i = 0; ok && i < all.count; i++) {
        if (fi_credential_counts(&all.items[i], route, fi_date_today()) &&
            (label == NULL || fi_span_is_caseless(fi_span_of(label), all.items[i].label)))
            ok = fi_credentials_add(list, &all.items[i], fault);
    }
    fi_credentials_free(&all);
    if (!ok || list->count > 0)
        return ok;
    if (label != NULL)
        return fi_failf(fault, FI_NO_KEY,
                        "you have no usable credential labelled \"%s\"; 'facein keygen' shows the "
                        "attached key's",
                        fi_shown(label).text);
    return fi_failf(fault, FI_NO_KEY,
                    "you have no credential for other machines; run 'facein keygen', which also "
                    "gets back one that your key stores");
}

static void make_parents(struct fi_path path)
{
    for (char *slash = strchr(path.text + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path.text, 0700);
        *slash = '/';
    }
}

/* A line is added in place, since the file is often a link into a repository of dotfiles. */
static bool append_line(int fd, const char *line)
{
    const off_t size = lseek(fd, 0, SEEK_END);
    char text[FI_CREDENTIAL_LINE_SIZE + 2] = "";
    char last = '\n';

    if (size < 0 || (size > 0 && pread(fd, &last, 1, size - 1) != 1))
        return false;
    fi_append(text, sizeof text, "%s%s\n", last == '\n' ? "" : "\n", line);
    if (fi_write_all(fd, fi_span_of(text)) && fsync(fd) == 0)
        return true;
    const int error = errno;
    if (ftruncate(fd, size) == 0)
        errno = error;
    return false;
}

/* Several of facein ssh may get the same line back at once, so one waits for the other. */
static int open_locked(const char *path, int flags)
{
    for (;;) {
        const int fd = open(path, O_RDWR | O_CLOEXEC | flags, 0644);
        struct stat status;

        if (fd < 0)
            return -1;
        const bool locked = fi_lock_within(fd, FI_EDIT_LOCK_WAIT_MS) && fstat(fd, &status) == 0;
        /* Whoever held the lock may have replaced the file. */
        if (locked && status.st_nlink > 0)
            return fd;
        close(fd);
        if (!locked)
            return -1;
    }
}

static bool cannot_write(const struct fi_path *path, struct fi_fault *fault)
{
    return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write %s", fi_shown(path->text).text);
}

bool client_keys_keep(const struct fi_credential *credential, struct fi_fault *fault)
{
    char line[FI_CREDENTIAL_LINE_SIZE];
    struct fi_credentials kept = {0};
    struct fi_path path;

    if (!client_keys_path(&path, fault) || !fi_credential_line_to_store(credential, line, fault))
        return false;
    make_parents(path);
    const int fd = open_locked(path.text, O_CREAT | O_APPEND);
    const int error = errno;
    bool ok = client_keys_read(&kept, fault);
    if (ok && fi_credentials_find(&kept, &credential->id) == NULL) {
        errno = error;
        ok = (fd >= 0 && append_line(fd, line)) || cannot_write(&path, fault);
    }
    if (fd >= 0)
        close(fd);
    fi_credentials_free(&kept);
    return ok;
}

/* Replaces the file that a link leads to, so that the link stays and a full disk loses nothing. */
static bool replace(const char *path, mode_t mode, struct fi_span text)
{
    char real[PATH_MAX];
    char temporary[PATH_MAX + 8] = "";

    if (realpath(path, real) == NULL || !fi_append(temporary, sizeof temporary, "%s.XXXXXX", real))
        return false;
    const int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool ok = fchmod(fd, mode & ACCESSPERMS) == 0 && fi_write_all(fd, text) &&
                    fsync(fd) == 0 && rename(temporary, real) == 0;
    const int error = errno;
    if (!ok)
        unlink(temporary);
    close(fd);
    errno = error;
    return ok;
}

bool client_keys_relabel(const struct fi_credential *relabelled, struct fi_fault *fault)
{
    struct fi_file old = {0};
    struct fi_file made = {0};
    struct fi_path path;
    struct stat status;

    if (!client_keys_path(&path, fault))
        return false;
    const int fd = open_locked(path.text, 0);
    if (fd < 0)
        return cannot_write(&path, fault);
    const bool ok =
        fi_file_read(&old, fd, path.text, FI_CREDENTIAL_FILE_MAX, fault) &&
        fi_lines_relabel(&made, fi_file_span(&old), relabelled, fault) &&
        ((fstat(fd, &status) == 0 && replace(path.text, status.st_mode, fi_file_span(&made))) ||
         cannot_write(&path, fault));
    fi_file_free(&made);
    fi_file_free(&old);
    close(fd);
    return ok;
}

static bool keep_recalled(struct fi_credentials *found, struct fi_credentials *known,
                          struct fi_fault *fault)
{
    for (size_t i = 0; i < found->count; i++) {
        struct fi_credential *const credential = &found->items[i];
        char news[sizeof(struct fi_shown) + 128] = "";

        fi_credential_unique_label(credential, known);
        if (!client_keys_keep(credential, fault) || !fi_credentials_add(known, credential, fault))
            return false;
        fi_append(news, sizeof news, "FaceIn: got the credential \"%s\" back from the key.",
                  fi_shown(credential->label).text);
        terminal_tell(news);
    }
    if (found->count > 1)
        terminal_tell("FaceIn: if a server refuses one of them, name another with --key.");
    return true;
}

static void recall(struct fi_credentials *known, const char *label)
{
    struct fi_credentials found = {0};
    struct account account;
    struct fi_fault fault;
    const struct key_wish wish = {
        .user = account.name, .label = label, .any_name = true, .existing = known};

    const bool ok = account_find(&account, NULL, &fault) &&
                    key_recall(&found, &wish, true, &fault) && keep_recalled(&found, known, &fault);
    /* Most servers need no key, so the lack of one is no news yet. */
    if (!ok && (found.count > 0 || fi_reason_info(fault.reason)->outcome == FI_OUTCOME_WRONG))
        cli_warn("%s", fault.message);
    fi_credentials_free(&found);
}

static bool has_usable(const struct fi_credentials *list)
{
    for (size_t i = 0; i < list->count; i++) {
        if (fi_credential_counts(&list->items[i], FI_ROUTE_SSH, fi_date_today()))
            return true;
    }
    return false;
}

/* Beside a line of the user's own, an unknown key may be a stranger's, and must not get the PIN. */
void client_keys_recall_if_none(const char *label)
{
    struct fi_credentials known = {0};
    struct fi_fault ignored;

    if (read_reporting(&known, NULL, &ignored) && !has_usable(&known)) {
        add_enrolled(&known);
        if (!has_usable(&known))
            recall(&known, label);
    }
    fi_credentials_free(&known);
}
