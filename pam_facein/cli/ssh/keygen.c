#include <stdio.h>

#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/enroll.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/ssh/client_keys.h"

static bool label_apart(struct key_yield *yield, struct fi_credentials *existing,
                        struct fi_fault *fault)
{
    for (size_t i = 0; i < yield->credentials.count; i++) {
        struct fi_credential *const credential = &yield->credentials.items[i];

        fi_credential_unique_label(credential, existing);
        if (yield->recalled)
            fprintf(stderr, "Got your credential \"%s\" back from the key.\n",
                    fi_shown(credential->label).text);
        if (!fi_credentials_add(existing, credential, fault))
            return false;
    }
    return true;
}

bool client_keys_confirm(const struct fi_credential *credential, struct fi_fault *fault)
{
    struct account account;
    struct fi_path path;

    if (!account_find(&account, NULL, fault) || !client_keys_path(&path, fault))
        return false;
    if (key_confirm(account.name, *credential, fault))
        return true;
    if (fault->reason == FI_BAD_SIGNATURE)
        fi_failf(fault, fault->reason,
                 "the key does not sign with the public key kept for \"%s\", so something has "
                 "altered it; delete its line from %s, and run 'facein keygen'",
                 fi_shown(credential->label).text, fi_shown(path.text).text);
    return false;
}

bool client_keys_obtain(struct key_yield *yield, struct key_wish wish, struct fi_fault *fault)
{
    const struct fi_credentials none = {0};
    struct fi_credentials existing = {0};
    struct account account;

    wish.user = account.name;
    wish.existing = wish.storing == NEW_STORED ? &none : &existing;
    wish.any_name = true;
    bool ok = account_find(&account, NULL, fault) && client_keys_load(&existing, fault);
    if (ok && key_obtain(yield, &wish, fault)) {
        ok = label_apart(yield, &existing, fault);
    } else if (ok && fault->reason == FI_ALREADY_ENROLLED) {
        yield->was_known = true;
        ok = client_keys_confirm(&yield->credentials.items[0], fault);
        if (ok)
            fprintf(stderr,
                    "The attached key already holds your credential \"%s\", so this is that one.\n",
                    fi_shown(yield->credentials.items[0].label).text);
    } else {
        ok = false;
    }
    fi_credentials_free(&existing);
    return ok;
}

/* Of a credential that was known already, only the key can say whether it is stored. */
static bool is_stored(const struct key_yield *yield)
{
    const struct fi_credentials none = {0};
    struct fi_credentials found = {0};
    struct fi_fault ignored;
    const bool is = yield->was_known
                        ? key_recall(&found, &(struct key_wish){"facein", .existing = &none}, false,
                                     &ignored) &&
                              fi_credentials_find(&found, &yield->credentials.items[0].id) != NULL
                        : yield->stored;

    fi_credentials_free(&found);
    return is;
}

bool client_keys_keep_yield(const struct key_yield *yield, struct fi_fault *fault)
{
    struct fi_path path;
    bool ok = client_keys_path(&path, fault);

    for (size_t i = 0; ok && i < yield->credentials.count; i++)
        ok = client_keys_keep(&yield->credentials.items[i], fault);
    if (!ok)
        return false;
    if (!yield->was_known && !yield->recalled)
        fputs("This credential is new, so no server knows it yet.\n", stderr);
    if (is_stored(yield))
        fprintf(stderr,
                "The line is kept in %s and on the key,\nso a new laptop needs only the key.\n",
                fi_shown(path.text).text);
    else
        fprintf(stderr,
                "The key %s this credential, and cannot answer without its line.\n"
                "So back up %s, which is public.\n"
                "A server's copy of the line restores it too.\n",
                yield->was_known ? "may not store" : "does not store", fi_shown(path.text).text);
    return true;
}

int run_keygen(const struct cli_call *call)
{
    struct key_wish wish = {0};
    const char *type = NULL;
    bool no_store = false;
    bool fresh = false;
    const struct cli_argument arguments[] = {
        {"--label LABEL", "a name to tell this key from your others", .value = &wish.label},
        {"--type es256|eddsa", "the kind of signature (default: es256)", .value = &type},
        {"--no-store", "take up none of the key's storage; back up the line", .flag = &no_store},
        {"--new", "store another credential, though the key has one", .flag = &fresh},
        {0},
    };
    struct key_yield yield = {0};
    char line[FI_CREDENTIAL_LINE_SIZE];
    struct fi_fault fault;

    cli_parse(call, arguments);
    if (no_store && fresh)
        cli_misuse(call, "give either --new or --no-store");
    if (no_store || fresh)
        wish.storing = no_store ? NEW_UNSTORED : NEW_STORED;
    wish.suite = enroll_suite_named(call, type);
    bool ok = client_keys_obtain(&yield, wish, &fault);
    /* Printed first, so that a full disk does not lose it. */
    for (size_t i = 0; ok && i < yield.credentials.count; i++) {
        if (fi_credential_format(&yield.credentials.items[i], line))
            puts(line);
    }
    fflush(stdout);
    ok = ok && client_keys_keep_yield(&yield, &fault);
    if (ok)
        fputs(
            "To register it on a server: 'facein copy-id HOST', or there 'sudo facein add USER'.\n",
            stderr);
    fi_credentials_free(&yield.credentials);
    return cli_status(ok, &fault);
}
