#include "pam_facein/cli/import/checkout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/import/import_format.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/progress.h"

#define MISTAKES_SHOWN_MAX 100

static bool may_believe(const struct checkout *checkout, const struct writers *writers,
                        const char *path, struct fi_fault *fault)
{
    return checkout->trusted || writers_root_alone(writers) ||
           fi_failf(fault, FI_FILE_UNSAFE,
                    "not only root can write %s or a directory above it, so it may hold a planted "
                    "key; sync a copy that is root's alone, or check it and pass --trust-file",
                    fi_shown(path).text);
}

bool checkout_open(struct checkout *checkout, struct fi_fault *fault)
{
    struct writers writers;
    struct stat status;
    int located = -1;

    if (!source_locate(&located, &status, &writers, checkout->path, fault))
        return false;
    const int fd = openat(located, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    checkout->listing = fd >= 0 ? fdopendir(fd) : NULL;
    if (checkout->listing == NULL)
        fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot list %s", fi_shown(checkout->path).text);
    if (checkout->listing == NULL && fd >= 0)
        close(fd);
    close(located);
    return checkout->listing != NULL && may_believe(checkout, &writers, checkout->path, fault);
}

void checkout_close(struct checkout *checkout)
{
    if (checkout->listing != NULL)
        closedir(checkout->listing);
    checkout->listing = NULL;
}

/* In capitals only: "readme" could be somebody's name. */
static bool is_users(const char *name)
{
    return name[0] != '.' && strcmp(name, "README") != 0 && strncmp(name, "README.", 7) != 0;
}

const char *checkout_next(struct checkout *checkout)
{
    for (;;) {
        errno = 0;
        const struct dirent *const entry = readdir(checkout->listing);
        if (entry == NULL && errno != 0)
            checkout->listing_error = errno;
        if (entry == NULL || is_users(entry->d_name))
            return entry != NULL ? entry->d_name : NULL;
    }
}

bool checkout_has(const struct checkout *checkout, const char *user)
{
    struct stat status;

    /* Only a sure absence may delete anything. */
    return is_users(user) &&
           (fstatat(dirfd(checkout->listing), user, &status, AT_SYMLINK_NOFOLLOW) == 0 ||
            errno != ENOENT);
}

static void note_mistake(struct checkout *checkout, const struct fi_fault *mistake)
{
    progress_clear();
    if (++checkout->mistakes <= MISTAKES_SHOWN_MAX)
        cli_warn("%s", mistake->message);
}

static bool read_line(const struct checkout *checkout, const struct source *source,
                      struct fi_span line, const char *user, struct fi_user_file *file,
                      struct fi_fault *fault)
{
    struct fi_credential credential;

    if (!import_read_line(&credential, line, user, NULL, true, fault))
        return false;
    if (fi_revoked_has(checkout->revoked, &credential.id)) {
        progress_clear();
        if (!checkout->quiet)
            cli_warn("%s:%zu: left out: key %s has been revoked; delete the line",
                     source->name.text, source->lines.number, fi_key_id_text(&credential.id).text);
        return true;
    }
    if (fi_credentials_find(&file->credentials, &credential.id) != NULL)
        return fi_failf(fault, FI_BAD_INPUT, "an earlier line has the same key; keep one");
    fi_credential_unique_label(&credential, &file->credentials);
    return fi_user_file_put(file, &credential, fault);
}

static bool open_file(const struct checkout *checkout, const char *user, struct source *source,
                      struct fi_fault *fault)
{
    char path[PATH_MAX] = "";
    struct stat status;

    if (!fi_append(path, sizeof path, "%s/%s", checkout->path, user))
        return fi_failf(fault, FI_BAD_INPUT, "the directory's path is too long; move it");
    if (!fi_registry_name_valid(user, fault))
        return fi_fail_at(fault, "%s", fi_shown(checkout->path).text);
    if (fstatat(dirfd(checkout->listing), user, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode) || (size_t)status.st_size > FI_CREDENTIAL_FILE_MAX)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s is not a regular file of at most %zu KiB; keep only users' files there",
                        fi_shown(path).text, FI_CREDENTIAL_FILE_MAX / 1024);
    return source_open(source, path, fault) && may_believe(checkout, &source->writers, path, fault);
}

bool checkout_read(struct checkout *checkout, const char *name, const char *user,
                   struct fi_user_file *file)
{
    const size_t before = checkout->mistakes;
    struct source source = {.fd = -1};
    struct fi_fault fault;
    struct fi_span line;
    const bool opened = open_file(checkout, name, &source, &fault);

    while (opened && source_next(&source, &line)) {
        if (!read_line(checkout, &source, line, user, file, &fault)) {
            fi_fail_at(&fault, "%s:%zu", source.name.text, source.lines.number);
            note_mistake(checkout, &fault);
        }
    }
    if (!opened || !source_finished(&source, &fault))
        note_mistake(checkout, &fault);
    source_close(&source);
    return checkout->mistakes == before;
}

bool checkout_sound(const struct checkout *checkout, struct fi_fault *fault)
{
    errno = checkout->listing_error;
    if (errno != 0)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot list %s",
                             fi_shown(checkout->path).text);
    return checkout->mistakes == 0 ||
           fi_failf(fault, FI_BAD_INPUT, "%s has %zu mistake%s, so nothing was changed",
                    fi_shown(checkout->path).text, checkout->mistakes,
                    checkout->mistakes == 1 ? "" : "s");
}
