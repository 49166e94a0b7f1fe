#include "pam_facein/cli/services/sudo_drop_in.h"

#include <stdlib.h>
#include <unistd.h>

#include "pam_facein/cli/services/drop_in.h"
#include "pam_facein/cli/services/program.h"

bool sudoers_plan(struct edits *edits, bool wanted, struct fi_fault *fault)
{
    return drop_in_plan(edits, SUDOERS_DROP_IN_DIRECTORY, SUDOERS_DROP_IN_NAME, 0440,
                        wanted ? DROP_IN_HEADING "\n" SUDOERS_NO_CACHE "\n" : "", fault);
}

bool sudoers_check(const struct edit *edit, struct fi_fault *fault)
{
    char path[] = "/run/facein-sudoers-XXXXXX";
    const int fd = mkstemp(path);

    if (fd < 0)
        return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot make a file in /run");
    const bool ok =
        (fi_write_all(fd, fi_file_span(&edit->after)) ||
         fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write %s", path)) &&
        program_run((const char *const[]){"visudo", "-c", "-f", path, NULL}, NULL, fault);
    close(fd);
    unlink(path);
    return ok;
}

bool sudoers_sets(const char *setting)
{
    struct fi_file output = {0};
    struct fi_fault ignored;
    const bool listed = program_run((const char *const[]){"sudo", "-n", "-l", "-U", "root", NULL},
                                    &output, &ignored);
    struct fi_span rest = fi_file_span(&output);
    struct fi_span word;
    struct fi_span name;
    bool found = false;

    while (listed && !found && fi_span_word(&rest, &word)) {
        fi_span_split(&word, ',', &name);
        found = fi_span_is(name, setting);
    }
    fi_file_free(&output);
    return found;
}
