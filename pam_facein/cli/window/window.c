/* facein window: the command line. */
#include <unistd.h>

#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/window/autostart.h"
#include "pam_facein/cli/window/serve.h"

#define MINUTES_MAX 1440

static bool set_autostart(bool enable, uint16_t minutes, struct fi_fault *fault)
{
    struct account account;

    if (!account_find(&account, NULL, fault))
        return false;
    const struct passwd user = {
        .pw_uid = account.uid, .pw_gid = account.gid, .pw_dir = account.home};
    return enable ? window_enable(&user, minutes, fault) : window_disable(&user, fault);
}

int run_window(const struct cli_call *call)
{
    const char *remember = NULL;
    bool enable = false;
    bool disable = false;
    const struct cli_argument arguments[] = {
        {"--remember MINUTES", "keep the PIN this long, never the touch (default: 0)",
         .value = &remember},
        {"--enable", "start with the desktop session from now on", .flag = &enable},
        {"--disable", "end the window, and no longer start it", .flag = &disable},
        {0},
    };
    uint64_t minutes = 0;
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (remember != NULL &&
        !fi_span_number(fi_span_trim(fi_span_of(remember)), MINUTES_MAX, &minutes))
        cli_misuse(call, "--remember takes whole minutes, from 0 to %d", MINUTES_MAX);
    if (disable && (enable || remember != NULL))
        cli_misuse(call, "--disable takes no other option");
    if (enable || disable)
        return cli_status(set_autostart(enable, (uint16_t)minutes, &fault), &fault);
    return cli_status(window_serve((uint16_t)minutes, &fault), &fault);
}
