#include "pam_facein/cli/tokens/user_file.h"

#include <errno.h>
#include <limits.h>
#include <sodium.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/sealed/own_file.h"
#include "pam_facein/cli/tokens/plan.h"

bool user_file_read(struct fi_file *file, const char *path, struct fi_fault *fault)
{
    struct stat status;

    *file = (struct fi_file){0};
    if (stat(path, &status) == 0 ? !S_ISREG(status.st_mode) : errno == ENOTDIR)
        return true;
    return own_file_read(file, path, TOKEN_FILE_MAX, fault);
}

void user_file_free(struct fi_file *file)
{
    if (file->text != NULL)
        sodium_memzero(file->text, file->length);
    fi_file_free(file);
}

static bool still_holds(const char *path, struct fi_span old, struct fi_fault *fault)
{
    struct fi_file now;
    const bool ok = user_file_read(&now, path, fault) &&
                    (span_equal(fi_file_span(&now), old) ||
                     fi_failf(fault, FI_FILE_UNWRITABLE, "%s has changed meanwhile; try again",
                              fi_shown(path).text));

    user_file_free(&now);
    return ok;
}

bool user_file_replace(const char *path, struct fi_span old, struct fi_span text,
                       struct fi_fault *fault)
{
    struct stat status;
    char target[PATH_MAX];

    if (!still_holds(path, old, fault))
        return false;
    if (realpath(path, target) == NULL || stat(target, &status) != 0)
        return own_file_replace(path, 0600, text, fault);
    if (!S_ISREG(status.st_mode))
        return fi_failf(fault, FI_FILE_UNWRITABLE, "%s is not a regular file", fi_shown(path).text);
    /* The group's rights come back only with the group, so that no other gains them. */
    if (!own_file_replace(target, status.st_mode & 0707, text, fault))
        return false;
    if (chown(target, (uid_t)-1, status.st_gid) == 0)
        chmod(target, status.st_mode & 0777);
    return true;
}
