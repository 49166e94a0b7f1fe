/* git-credential-facein; see gitcredentials(7). */
#include <sodium.h>
#include <stdio.h>
#include <string.h>

#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/tokens/asker.h"
#include "pam_facein/cli/tokens/git_login.h"
#include "pam_facein/cli/tokens/git_settings.h"
#include "pam_facein/cli/tokens/helper_call.h"
#include "pam_facein/cli/tokens/user_file.h"

/* git gives an accepted token to every helper, and a repository's own settings can add one. */
static bool stays_off_disk(const char *origin, struct fi_fault *fault)
{
    struct fi_reply settings;
    const bool known = git_settings_in_force(&settings, ".", fault);
    const struct git_verdict verdict = git_verdict_for(fi_file_span(&settings.output), origin);

    fi_reply_free(&settings);
    return known && (verdict.store.text[0] == '\0' ||
                     fi_failf(fault, FI_BAD_SETTING,
                              "\"helper = store\" in %s would write the token back in clear; "
                              "remove that setting",
                              verdict.store.text));
}

static bool answer(struct helper_call *call, const struct git_login *sought, const char *name,
                   struct fi_fault *fault)
{
    struct git_login found;

    if (!stays_off_disk(sought->origin, fault) ||
        !asker_release(call->store, name, &call->secret, fault)) {
        /* Otherwise git would go on to ask for a password. */
        puts("quit=1");
        return false;
    }
    if (git_request_match(sought, &call->secret, &found)) {
        if (found.username[0] != '\0' || sought->username[0] == '\0')
            printf("username=%s\n", found.username);
        printf("password=%s\n", found.password);
    } else {
        cli_warn("%s has no GIT_PASSWORD for this protocol, user and path", name);
    }
    sodium_memzero(&found, sizeof found);
    return true;
}

/* "store" is ignored, as any operation of a later git must be. */
static bool serve(struct helper_call *call, struct fi_fault *fault)
{
    struct git_login sought;
    struct entry_name name;
    struct fi_file input;
    bool exists;

    if (!helper_call_input(&input, fault))
        return false;
    const bool named =
        git_request_parse(&sought, fi_file_span(&input)) && git_login_entry_name(&name, &sought);

    user_file_free(&input);
    if (!named)
        return true;
    if (!store_has(call->store, name.text, &exists, fault))
        return false;
    if (exists && strcmp(call->operand, "erase") == 0)
        cli_warn("the server refused the login. The entry %s is kept; to change its token, see "
                 "facein-secret-import(1)",
                 name.text);
    return !exists || strcmp(call->operand, "get") != 0 || answer(call, &sought, name.text, fault);
}

int run_git_helper(const struct cli_call *call)
{
    return helper_call_run(call, "get | store | erase", serve);
}
