#include <stdio.h>

#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/ssh/client_keys.h"

static bool obtain(struct fi_credential *credential, const struct fi_suite *suite,
                   const char *label, struct fi_fault *fault)
{
    struct fi_credentials existing = {0};
    struct account account;

    bool ok = fi_credential_set_label(credential, fi_span_of(label), fault) &&
              account_find(&account, NULL, fault) && client_keys_load(&existing, fault);
    if (ok && key_create(credential, account.name, label, suite, &existing, fault)) {
        fi_credential_unique_label(credential, &existing);
    } else if (ok && fault->reason == FI_ALREADY_ENROLLED) {
        fprintf(stderr,
                "The attached key already holds your credential \"%s\", so this is that one.\n",
                fi_shown(credential->label).text);
    } else {
        ok = false;
    }
    fi_credentials_free(&existing);
    return ok;
}

static bool keep(const struct fi_credential *credential, struct fi_fault *fault)
{
    struct fi_credentials kept = {0};
    struct fi_path path;

    const bool ok = client_keys_path(&path, fault) && client_keys_read(&kept, fault) &&
                    (fi_credentials_find(&kept, &credential->id) != NULL ||
                     client_keys_append(credential, fault));
    fi_credentials_free(&kept);
    if (ok)
        fprintf(stderr,
                "On each server, give this line to 'sudo facein add USER'.\n"
                "It is kept in %s. That file is public, and worth a backup: the key cannot\n"
                "answer without it. A server's copy of the line restores it on a new machine.\n",
                fi_shown(path.text).text);
    return ok;
}

int run_keygen(const struct cli_call *call)
{
    const char *label = "key";
    const char *type = fi_es256.name;
    const struct cli_argument arguments[] = {
        {"--label LABEL", "a name to tell this key from your others", .value = &label},
        {"--type es256|eddsa", "the kind of signature (default: es256)", .value = &type},
        {0},
    };
    struct fi_credential credential;
    char line[FI_CREDENTIAL_LINE_SIZE];
    struct fi_fault fault;

    cli_parse(call, arguments);
    const struct fi_suite *const suite = fi_suite_named(fi_span_of(type));
    if (suite == NULL)
        cli_misuse(call, "unknown type \"%s\"; use es256 or eddsa", fi_shown(type).text);
    if (!obtain(&credential, suite, label, &fault))
        return cli_status(false, &fault);
    /* Printed first, so that a full disk does not lose it. */
    if (fi_credential_format(&credential, line))
        puts(line);
    fflush(stdout);
    return cli_status(keep(&credential, &fault), &fault);
}
