#include "pam_facein/cli/setup/setup.h"

#include <stdio.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/pin_memory.h"
#include "pam_facein/cli/ui/terminal.h"

static bool begin(struct setup *setup, const char *user, struct fi_fault *fault)
{
    struct findings for_the_doctor = {0};
    struct fi_settings settings;

    if (!account_require_root("setup", fault) || !account_find(&setup->account, user, fault) ||
        !account_settings(&settings, "", fault))
        return false;
    if (!terminal_present())
        return fi_failf(fault, FI_CONVERSATION_FAILED,
                        "setup asks questions, so it needs a terminal; in a script, use 'facein "
                        "enroll' and 'facein enable'");
    setup->machine = machine_read(&for_the_doctor);
    findings_free(&for_the_doctor);
    return setup->machine != NULL || fi_fail(fault, FI_NO_MEMORY);
}

static int put_to_use(struct setup *setup)
{
    struct fi_fault fault;
    const bool enabled = cli_status(setup_services(setup, &fault), &fault) == CLI_OK;
    const bool has_window = cli_status(setup_window(setup, &fault), &fault) == CLI_OK;
    const bool finished =
        enabled && cli_status(setup_passwordless(setup, &fault), &fault) == CLI_OK;

    if (setup->enabled[0] != '\0')
        printf("\nTry it in another terminal before you close this one.\n"
               "To see what still takes a password: sudo facein doctor\n"
               "To undo: sudo facein disable%s\n",
               setup->enabled);
    return finished && has_window ? CLI_OK : CLI_FAILED;
}

int run_setup(const struct cli_call *call)
{
    const char *user = NULL;
    const struct cli_argument arguments[] = {
        {"[USER]", "whose key it is (default: you, or who ran sudo)", .value = &user},
        {0},
    };
    struct setup setup = {0};
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (!begin(&setup, user, &fault))
        return cli_status(false, &fault);
    printf("Setting up a security key for %s. No login changes before step 4.\n",
           fi_shown(setup.account.name).text);
    if (user == NULL && setup.account.uid == 0)
        puts("If you meant another user, press Ctrl-C and run 'facein setup USER'.");
    pin_memory_begin();
    setup_import_u2f(&setup);
    const bool has_key = setup_keys(&setup, &fault);
    const int status = has_key ? put_to_use(&setup) : cli_status(false, &fault);
    pin_memory_end();
    if (!has_key)
        puts("No login was changed. Run 'sudo facein setup' to go on from here.");
    machine_free(setup.machine);
    return status;
}
