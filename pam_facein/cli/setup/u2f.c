/* Setting up: bringing along the keys that pam_u2f knows. */
#include <stdio.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/import/import.h"
#include "pam_facein/cli/import/u2f_setup.h"
#include "pam_facein/cli/setup/setup.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

/* A central file is imported whole, since its other users would otherwise lose their keys. */
static bool import_authfile(const struct setup *setup, const struct u2f_setup *line,
                            const struct fi_path *authfile)
{
    const struct import_request request = {
        .file = authfile->text,
        .user = u2f_is_central(line) ? NULL : setup->account.name,
        .setup = line,
        .yes = true,
    };
    struct import_result result;
    struct fi_fault fault;

    while (!import_file(&request, &result, &fault)) {
        cli_warn("%s", fault.message);
        if (!terminal_confirm("Try the import again?", fault.reason == FI_NO_KEY))
            return false;
    }
    if (result.skipped > 0)
        puts("A key that was skipped can still be enrolled, as the backup below.");
    if (!u2f_is_central(line))
        puts("Other users' keys come along when you run 'sudo facein setup USER' for each.");
    return true;
}

/* True if every key of the line that concerns this user has been offered to the registry. */
static bool offer_import(const struct setup *setup, const struct u2f_setup *line)
{
    const struct fi_path authfile = u2f_authfile(line, &setup->account);

    if (access(authfile.text, F_OK) != 0) {
        printf("\n%s uses pam_u2f, but there is no %s to import.\n",
               fi_shown(line->stack.text).text, fi_shown(authfile.text).text);
        return true;
    }
    printf("\n%s uses pam_u2f, with the keys in %s.\n", fi_shown(line->stack.text).text,
           fi_shown(authfile.text).text);
    return terminal_confirm("With your key plugged in: import them?", true) &&
           import_authfile(setup, line, &authfile);
}

void setup_import_u2f(struct setup *setup)
{
    struct u2f_setups lines = {0};
    struct fi_fault fault;

    setup->imported = u2f_setups_find(&lines, &fault);
    if (!setup->imported) {
        cli_warn("%s", fault.message);
        return;
    }
    for (size_t i = 0; i < lines.count; i++)
        setup->imported = offer_import(setup, &lines.items[i]) && setup->imported;
}
