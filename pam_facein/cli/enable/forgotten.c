#include "pam_facein/cli/enable/forgotten.h"

#include <pwd.h>

#include "common/base/paths.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/stack/buffer.h"

#define NAME "forgotten"
#define PATH FI_ETC_DIRECTORY "/" NAME
#define PREFIX "forgotten1 "
#define LIMIT ((size_t)4 * 1024 * 1024)

bool forgotten_add(const struct fi_directory *directory, const char *user, struct fi_fault *fault)
{
    char entry[sizeof PREFIX + FI_USER_MAX + 1] = "";
    struct fi_file file = {0};
    struct fi_span line;
    bool listed = false;

    if (!fi_trusted_read_in(&file, directory, NAME, LIMIT, fault))
        return false;
    for (struct fi_lines lines = fi_lines_over(fi_file_span(&file));
         !listed && fi_lines_next(&lines, &line);)
        listed = fi_span_skip_caseless(&line, PREFIX) &&
                 span_equal(fi_span_trim(line), fi_span_of(user));
    fi_append(entry, sizeof entry, PREFIX "%s\n", user);
    const bool ok =
        listed || fi_atomic_append(directory, NAME, &file, fi_span_of(entry), LIMIT, fault);
    fi_file_free(&file);
    return ok;
}

bool forgotten_each(bool (*visit)(void *context, const char *user, struct fi_fault *fault),
                    void *context, struct fi_fault *fault)
{
    struct fi_file file = {0};
    struct fi_directory directory;
    /* The list only warns, so it is worth reading wherever it lies. */
    bool ok = fi_directory_open_anyones(&directory, FI_ETC_DIRECTORY, FI_ABSENT_IS_EMPTY, fault) &&
              fi_trusted_read_in(&file, &directory, NAME, LIMIT, fault);
    struct fi_lines lines = fi_lines_over(fi_file_span(&file));
    struct fi_span line;

    while (ok && fi_lines_next(&lines, &line)) {
        char user[FI_USER_MAX + 1];

        if (!fi_span_skip_caseless(&line, PREFIX) ||
            !fi_span_copy(fi_span_trim(line), user, sizeof user))
            ok = fi_failf(fault, FI_FILE_DAMAGED,
                          "%s:%zu: this is not \"" PREFIX "USER\"; mend it, or add --force", PATH,
                          lines.number);
        else if (getpwnam(user) != NULL && !person_has_password(user))
            ok = visit(context, user, fault);
    }
    fi_directory_close(&directory);
    fi_file_free(&file);
    return ok;
}
