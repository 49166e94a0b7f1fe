#include "pam_facein/cli/ssh/client_keys.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ui/command.h"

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

bool client_keys_read(struct fi_credentials *list, struct fi_fault *fault)
{
    struct fi_damage damage = {.report = cli_report_damage};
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
                    "you have no credential for other machines; run 'facein keygen'");
}

static void make_parents(struct fi_path path)
{
    for (char *slash = strchr(path.text + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path.text, 0700);
        *slash = '/';
    }
}

/* The file is changed in place, since it is often a link into a repository of dotfiles. */
static bool append_line(int fd, const char *line)
{
    const off_t size = flock(fd, LOCK_EX | LOCK_NB) == 0 ? lseek(fd, 0, SEEK_END) : -1;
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

bool client_keys_append(const struct fi_credential *credential, struct fi_fault *fault)
{
    char line[FI_CREDENTIAL_LINE_SIZE];
    struct fi_path path;

    if (!client_keys_path(&path, fault) || !fi_credential_line_to_store(credential, line, fault))
        return false;
    make_parents(path);
    const int fd = open(path.text, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
    const bool ok =
        (fd >= 0 && append_line(fd, line)) ||
        fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write %s", fi_shown(path.text).text);
    if (fd >= 0)
        close(fd);
    return ok;
}
