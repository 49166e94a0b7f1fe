#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/import/export_format.h"
#include "pam_facein/cli/keys/registry_walk.h"
#include "pam_facein/cli/machine/account.h"

static const struct export_format *const formats[] = {
    &export_facein,
    &export_ldif,
    &export_authorized_keys,
};

struct exporting {
    const struct export_format *format;
    struct export_request request;
    size_t users;
    bool incomplete;
};

static void export_user(void *context, const char *user, const struct fi_credentials *all)
{
    struct exporting *const exporting = context;
    struct fi_credentials current = {0};
    struct fi_fault fault;
    bool ok = true;

    for (size_t i = 0; ok && i < all->count; i++) {
        const struct fi_credential *const credential = &all->items[i];

        /* A second line for a key could lack the first one's restrictions. */
        if (!credential->revoked && !fi_credential_expired(credential, fi_date_today()) &&
            fi_credentials_find(&current, &credential->id) == NULL)
            ok = fi_credentials_add(&current, credential, &fault);
    }
    if (!ok || !exporting->format->write(&exporting->request, user, &current)) {
        cli_warn("cannot export %s: %s", fi_shown(user).text,
                 ok ? "a line would be too long; shorten the names" : fault.message);
        exporting->incomplete = true;
    }
    exporting->users++;
    fi_credentials_free(&current);
}

static const struct export_format *format_named(const struct cli_call *call, const char *name)
{
    struct fi_nearest nearest = {.typed = fi_span_of(name)};

    for (size_t i = 0; i < FI_COUNT(formats); i++) {
        if (fi_span_is_caseless(nearest.typed, formats[i]->name))
            return formats[i];
        fi_nearest_offer(&nearest, formats[i]->name);
    }
    cli_misuse(call, "unknown format \"%s\"%s", fi_shown(name).text,
               fi_nearest_advice(&nearest, "", "", NULL).text);
}

int run_export(const struct cli_call *call)
{
    struct exporting exporting = {0};
    struct export_request *const request = &exporting.request;
    struct registry_walk walk = {.visit = export_user, .context = &exporting};
    const char *format = export_facein.name;
    const struct cli_argument arguments[] = {
        {"[USER]", "print only this user's keys", .value = &request->user},
        {"--format facein|ldif|authorized_keys",
         "for FaceIn (the default), an LDAP directory or sshd", .value = &format},
        {"--base DN", "for ldif: the entry under which the users are", .value = &request->base},
        {0},
    };
    struct fi_settings settings;
    struct account account;
    struct fi_fault fault;

    cli_parse(call, arguments);
    exporting.format = format_named(call, format);
    if (exporting.format->one_user && request->user == NULL)
        cli_misuse(call, "%s lines are for one account; name the user", exporting.format->name);
    if (exporting.format->needs_base != (request->base != NULL && request->base[0] != '\0'))
        cli_misuse(call,
                   "--base goes with --format ldif, as in --base ou=people,dc=example,dc=com");
    const bool ok = account_settings(&settings, "", &fault) &&
                    registry_walk(&walk, &settings, request->user, &fault) &&
                    (exporting.users > 0 || request->user == NULL ||
                     account_find(&account, request->user, &fault)) &&
                    ((fflush(stdout) == 0 && !ferror(stdout)) ||
                     fi_fail_errno(&fault, FI_FILE_UNWRITABLE, "cannot write the export"));
    if (ok && (walk.problems > 0 || exporting.incomplete))
        return CLI_FAILED;
    return cli_status(ok, &fault);
}
