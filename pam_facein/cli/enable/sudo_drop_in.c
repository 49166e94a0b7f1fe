#include "pam_facein/cli/enable/sudo_drop_in.h"

#include <stdlib.h>
#include <unistd.h>

#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/machine/sudo.h"
#include "pam_facein/cli/machine/sudo_programs.h"

bool sudoers_plan(struct edits *edits, bool wanted, struct fi_fault *fault)
{
    return drop_in_plan(edits, SUDOERS_DROP_IN_DIRECTORY, SUDOERS_DROP_IN_NAME, 0440,
                        wanted ? DROP_IN_HEADING "\n" SUDOERS_NO_CACHE "\n" : "", fault);
}

void sudoers_suppose(const struct edits *edits)
{
    static struct sudoers_planned planned = {.directory = SUDOERS_DROP_IN_DIRECTORY,
                                             .name = SUDOERS_DROP_IN_NAME};
    const struct edit *const edit =
        edits_find(edits, SUDOERS_DROP_IN_DIRECTORY "/" SUDOERS_DROP_IN_NAME);

    if (edit == NULL)
        return;
    planned.text = fi_file_span(&edit->after);
    sudo_suppose(&planned);
}

bool sudoers_check(const struct edit *edit, struct fi_fault *fault)
{
    struct sudo_program programs[SUDO_PROGRAMS_MAX];
    const size_t count = sudo_programs_find(programs);
    char path[] = "/run/facein-sudoers-XXXXXX";
    const int fd = mkstemp(path);

    if (fd < 0)
        return fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot make a file in /run");
    bool ok = fi_write_all(fd, fi_file_span(&edit->after)) ||
              fi_fail_errno(fault, FI_FILE_UNWRITABLE, "cannot write %s", path);
    for (size_t i = 0; ok && i < count; i++)
        ok = sudo_program_accepts(&programs[i], path, fault) ||
             fi_fail_at(fault, "cannot have %s checked, so it is not written", edit->name);
    close(fd);
    unlink(path);
    return ok;
}
