#include "pam_facein/cli/window/client.h"

#include <limits.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/channel/window_call.h"
#include "common/settings/settings.h"
#include "common/system/process.h"
#include "pam_facein/cli/machine/account.h"

static bool person_is_at_desktop(void)
{
    const struct fi_seat seat = account_seat();
    return !fi_seat_is_remote(&seat) && !fi_session_is_on_console();
}

bool window_ask(const struct fi_request *request, const char *note,
                const struct fi_dialogue *at_terminal, struct fi_event *result,
                struct fi_fault *fault)
{
    struct fi_request unhurried = *request;
    char directory[PATH_MAX];
    char lines[FI_WINDOW_NOTE_SIZE];

    if (access(fi_window_socket(getuid()).text, F_OK) != 0 || !person_is_at_desktop())
        return fi_fail(fault, FI_NO_WINDOW);
    fi_escape(lines, sizeof lines / 4,
              fi_span_of(getcwd(directory, sizeof directory) != NULL ? directory : ""), "");
    if (!fi_append(lines, sizeof lines, "\n%s", note))
        return fi_fail(fault, fi_window_answers(getuid()) ? FI_TOO_LONG : FI_NO_WINDOW);
    /* A login's own timeout is for the touch alone. */
    if (request->channel == FI_ROUTE_SSH)
        unhurried.timeout = FI_WINDOW_SECONDS;
    return fi_window_call(&(struct fi_window_call){&unhurried, lines, at_terminal}, result, fault);
}

bool window_or_terminal(const struct fi_request *request, const char *note,
                        const struct fi_dialogue *at_terminal, struct fi_event *result,
                        struct fi_fault *fault)
{
    return window_ask(request, note, at_terminal, result, fault) ||
           (fault->reason == FI_NO_WINDOW &&
            fi_prover_call_in_turn(request, at_terminal, result, fault));
}
