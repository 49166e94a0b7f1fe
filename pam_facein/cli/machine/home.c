#include "pam_facein/cli/machine/home.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <string.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "pam_facein/cli/machine/sshd.h"

int home_open(int directory, const char *name, int flags, uid_t owner)
{
    int fd = openat(directory, name, flags);

    if (fd >= 0 || errno != EACCES || geteuid() != 0 || owner == 0)
        return fd;
    setfsuid(owner);
    fd = openat(directory, name, flags);
    const int error = errno;
    setfsuid(0);
    errno = error;
    return fd;
}

/* Whoever needs sshd's settings to be sure says so if they are unknown. */
static const char *key_file_patterns(void)
{
    static struct sshd_settings sshd;
    static bool asked, known;
    struct fi_fault ignored;

    if (!asked)
        known = geteuid() == 0 && sshd_installed() && sshd_settings_read(&sshd, &ignored);
    asked = true;
    return known ? sshd.key_files : SSHD_USUAL_KEY_FILES;
}

/* The tokens are those of sshd_config(5). */
static bool expand(char path[static PATH_MAX], struct fi_span pattern,
                   const struct account *account)
{
    char name[PATH_MAX] = "";
    bool ok = true;

    for (size_t i = 0; ok && i < pattern.length; i++) {
        const bool is_token = pattern.text[i] == '%' && i + 1 < pattern.length;
        const char letter = pattern.text[is_token ? ++i : i];

        if (is_token && (letter == 'h' || letter == 'u'))
            ok = fi_append(name, sizeof name, "%s", letter == 'h' ? account->home : account->name);
        else if (is_token && letter == 'U')
            ok = fi_append(name, sizeof name, "%u", account->uid);
        else if (letter == '~' && i == 0)
            ok = fi_append(name, sizeof name, "%s", account->home);
        else if (letter != '"')
            ok = fi_append(name, sizeof name, "%c", letter);
    }
    path[0] = '\0';
    return ok && (name[0] == '/' || fi_append(path, PATH_MAX, "%s/", account->home)) &&
           fi_append(path, PATH_MAX, "%s", name);
}

static enum answer has_content(const char *path, uid_t owner)
{
    const int fd = home_open(AT_FDCWD, path, O_PATH | O_CLOEXEC, owner);
    struct stat status;

    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? ANSWER_NO : ANSWER_UNKNOWN;
    const bool seen = fstat(fd, &status) == 0;
    close(fd);
    if (!seen)
        return ANSWER_UNKNOWN;
    return S_ISREG(status.st_mode) && status.st_size > 0 ? ANSWER_YES : ANSWER_NO;
}

static enum answer either(enum answer first, enum answer second)
{
    return first == ANSWER_YES || second == ANSWER_NO ? first : second;
}

static int stop_unless_missing(const char *path, int error)
{
    (void)path;
    return error != ENOENT && error != ENOTDIR;
}

/* OpenSSH 10 expands wildcards. */
static enum answer any_has_content(const char *pattern, uid_t owner)
{
    glob_t found = {0};
    const int result = glob(pattern, 0, stop_unless_missing, &found);
    enum answer answer = result == 0 || result == GLOB_NOMATCH ? ANSWER_NO : ANSWER_UNKNOWN;

    for (size_t i = 0; result == 0 && i < found.gl_pathc; i++)
        answer = either(answer, has_content(found.gl_pathv[i], owner));
    globfree(&found);
    return answer;
}

enum answer home_has_ssh_keys(const struct account *account)
{
    struct fi_span patterns = fi_span_of(key_file_patterns());
    struct fi_span pattern;
    enum answer answer = ANSWER_NO;

    while (answer != ANSWER_YES && fi_span_word(&patterns, &pattern)) {
        char path[PATH_MAX];

        if (fi_span_is_caseless(pattern, "none"))
            continue;
        if (!expand(path, pattern, account))
            answer = ANSWER_UNKNOWN;
        else if (strpbrk(path, "*?[") != NULL)
            answer = either(answer, any_has_content(path, account->uid));
        else
            answer = either(answer, has_content(path, account->uid));
    }
    return answer;
}
