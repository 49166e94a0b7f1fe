/* A window that was asked for and will not ask. These are notes, since the next route serves. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/channel/window_call.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/window/autostart.h"

static bool has_dialog(void)
{
    struct fi_path program;
    char target[PATH_MAX];

    return environment_value("SSH_ASKPASS") != NULL ||
           (program_locate(&program, "pinentry") && realpath(program.text, target) != NULL &&
            strstr(target, "pinentry-curses") == NULL && strstr(target, "pinentry-tty") == NULL);
}

static void check_reached(struct findings *findings, const struct machine *machine)
{
    for (size_t i = 0; service_at(i) != NULL; i++) {
        const struct fi_service *const service = service_at(i);
        const struct service_state *const state = &machine->states[i];

        if (!service->runs_command || !state->enabled ||
            route_is_in_use(service, &state->settings, FI_ROUTE_WINDOW))
            continue;
        finding_remedy(
            findings_add(findings, (struct topic){SEVERITY_NOTE, "window-route", service->name},
                         "%s never asks in the window, as its routes are %s", service->name,
                         routes_text(routes_in_use(service, &state->settings)).text),
            "enable %s with --routes, and name window before local", service->name);
    }
}

/* It is about whoever runs the doctor, under sudo too. */
void check_window(struct findings *findings, const struct machine *machine)
{
    struct account account;
    struct fi_fault ignored;

    if (!account_find(&account, NULL, &ignored))
        return;
    const struct passwd user = {.pw_uid = account.uid, .pw_dir = account.home};
    const bool answers = fi_window_answers(account.uid);

    if (!answers && !window_is_enabled(&user))
        return;
    if (!answers)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_NOTE, "window", account.name},
                                    "%s's window is enabled, but is not running or is behind a "
                                    "locked screen",
                                    fi_shown(account.name).text),
                       "log in to the desktop again, or run 'facein window &' there");
    if (!has_dialog())
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_NOTE, "window-dialog", NULL},
                                    "there is no graphical pinentry, so the window can ask only "
                                    "if the desktop sets SSH_ASKPASS"),
                       "install pinentry-gnome3, pinentry-qt or pinentry-gtk2");
    check_reached(findings, machine);
}
