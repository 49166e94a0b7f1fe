/* Setting up: the window, in which a program's sudo is approved. */
#include <stdio.h>

#include "common/settings/service.h"
#include "common/system/process.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/setup/setup.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/terminal.h"
#include "pam_facein/cli/window/autostart.h"

static bool would_be_asked(void)
{
    for (size_t i = 0; service_at(i) != NULL; i++) {
        struct service_state state;
        struct fi_fault ignored;

        if (service_state_read(&state, service_at(i), &ignored) && state.enabled &&
            fi_service_tries(service_at(i), &state.settings, FI_ROUTE_WINDOW))
            return true;
    }
    return false;
}

bool setup_window(const struct setup *setup, struct fi_fault *fault)
{
    struct account account = setup->account;
    const struct passwd user = {
        .pw_uid = account.uid, .pw_gid = account.gid, .pw_dir = account.home};

    if (fi_session_is_remote() || !would_be_asked() || window_is_enabled(&user))
        return true;
    printf("\nThe window\n"
           "On a desktop, a dialog can show each sudo, a coding agent's too, for you to\n"
           "approve. It keeps the PIN out of terminals, and remembers it for %d minutes:\n"
           "meanwhile whoever sits at the unlocked screen needs only a touch.\n",
           WINDOW_SETUP_MINUTES);
    if (terminal_confirm("Start the window with the desktop?", desktop_present()))
        return window_enable(&user, WINDOW_SETUP_MINUTES, fault);
    puts("To have it later, remembering no PIN: facein window --enable");
    return true;
}
