#include "pam_facein/cli/enable/apply.h"

#include <string.h>

#include "pam_facein/cli/enable/agent_socket.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/ui/command.h"

static bool is_in(const struct edit *edit, const char *directory)
{
    return strcmp(edit->directory, directory) == 0;
}

static bool is_agent_drop_in(const struct edit *edit)
{
    return is_in(edit, SSHD_DROP_IN_DIRECTORY) && strcmp(edit->name, SSHD_AGENT_DROP_IN_NAME) == 0;
}

/* sshd misses a signal that comes while it restarts, so two drop-ins share the later reload. */
static bool needs_reload(const struct edits *edits, const struct edit *edit)
{
    return is_agent_drop_in(edit) ? edits_find(edits, SSHD_DROP_IN) == NULL
                                  : is_in(edit, SSHD_DROP_IN_DIRECTORY);
}

static bool sshd_accepts(const struct edit *edit, bool only, struct fi_fault *fault)
{
    struct sshd_settings now;

    if (!is_agent_drop_in(edit))
        return sshd_check(only, fault);
    if (edit->after.text == NULL)
        return true;
    if (!sshd_settings_read(&now, fault))
        return false;
    if (agent_socket_is_unheeded(&now))
        cli_warn("warning: sshd does not heed " SSHD_AGENT_DROP_IN
                 ", so a full home will cost sudo "
                 "over SSH; " SSHD_INCLUDE_REMEDY);
    return true;
}

bool apply_enabling(const struct edits *edits, bool sshd_only, struct fi_fault *fault)
{
    bool ok = true;
    bool reloaded = false;
    size_t made = 0;

    while (ok && made < edits->count) {
        const struct edit *const edit = &edits->items[made];

        ok = (!is_in(edit, SUDOERS_DROP_IN_DIRECTORY) || sudoers_check(edit, fault)) &&
             edit_make(edit, fault);
        if (!ok)
            break;
        made++;
        if (needs_reload(edits, edit)) {
            ok = reloaded = sshd_accepts(edit, sshd_only, fault);
            if (ok)
                sshd_announce_reload();
        }
    }
    if (!ok && !edits_take_back(edits, made))
        cli_warn("some files were changed and could not be changed back; every stack still works, "
                 "and 'facein disable' or another 'facein enable' will finish the job");
    if (!ok && reloaded)
        sshd_announce_reload();
    return ok;
}

bool apply_disabling(const struct edits *edits, struct fi_fault *fault)
{
    const bool has_drop_in = edits_find(edits, SSHD_DROP_IN) != NULL;

    for (size_t i = 0; i < edits->count; i++) {
        const struct edit *const edit = &edits->items[i];

        /* An earlier run may have died between removing the drop-in and reloading. */
        if (!has_drop_in && strcmp(edit->name, "sshd") == 0 && sshd_installed())
            sshd_announce_reload();
        if (!edit_make(edit, fault))
            return false;
        if (needs_reload(edits, edit) && sshd_installed())
            sshd_announce_reload();
    }
    return true;
}
