#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/registry/revoked.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/import/export_format.h"
#include "pam_facein/cli/keys/registry_walk.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/roster.h"
#include "pam_facein/cli/ssh/client_keys.h"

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
    struct account caller;
    struct fi_credentials own; /* from the caller's keygen, until they are exported */
};

static bool add_current(struct fi_credentials *current, const struct fi_credentials *all,
                        const struct fi_credentials *known, struct fi_fault *fault)
{
    for (size_t i = 0; i < all->count; i++) {
        const struct fi_credential *const credential = &all->items[i];

        /* A second line for a key could lack the first one's restrictions. */
        if (!credential->revoked && !fi_credential_expired(credential, fi_date_today()) &&
            fi_credentials_find(current, &credential->id) == NULL &&
            fi_credentials_find(known, &credential->id) == NULL &&
            !fi_credentials_add(current, credential, fault))
            return false;
    }
    return true;
}

static void export_user(void *context, const char *user, const struct fi_credentials *all)
{
    struct exporting *const exporting = context;
    struct fi_credentials current = {0};
    struct fi_fault fault;
    bool ok = add_current(&current, all, &(struct fi_credentials){0}, &fault);

    if (strcmp(user, exporting->caller.name) == 0) {
        ok = ok && add_current(&current, &exporting->own, all, &fault);
        fi_credentials_free(&exporting->own);
    }
    if (!ok || !exporting->format->write(&exporting->request, user, &current)) {
        cli_warn("cannot export %s: %s", fi_shown(user).text,
                 ok ? "a line would be too long; shorten the names" : fault.message);
        exporting->incomplete = true;
    }
    exporting->users++;
    fi_credentials_free(&current);
}

/*
 * A user can write their keys file, so it goes only into what they export themselves, and never to
 * sshd. Root's export of the whole registry is for other hosts, and leaves root's own file out.
 */
static bool read_own_keys(struct exporting *exporting, struct fi_fault *fault)
{
    const char *const user = exporting->request.user;
    struct account *const caller = &exporting->caller;
    struct roster_name name;
    struct fi_path path;

    if (exporting->format == &export_authorized_keys || !account_find(caller, NULL, fault) ||
        caller->uid != geteuid() || !client_keys_path(&path, fault) ||
        (user == NULL && caller->uid == 0))
        return true;
    if (user != NULL && (!roster_account_name(&name, user) || strcmp(name.text, caller->name) != 0))
        return true;
    return client_keys_read(&exporting->own, fault) && fi_revoked_apply(&exporting->own, fault);
}

static bool export_all(struct exporting *exporting, struct registry_walk *walk,
                       struct fi_settings *settings, struct fi_fault *fault)
{
    /* sshd runs this at each login, and would drop the local keys too in an outage. */
    if (exporting->format == &export_authorized_keys)
        settings->registry_command[0] = '\0';
    const bool ok = read_own_keys(exporting, fault) &&
                    registry_walk(walk, settings, exporting->request.user, fault);

    if (ok && exporting->own.count > 0)
        export_user(exporting, exporting->caller.name, &(struct fi_credentials){0});
    fi_credentials_free(&exporting->own);
    return ok;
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
                    export_all(&exporting, &walk, &settings, &fault) &&
                    (exporting.users > 0 || request->user == NULL ||
                     account_find(&account, request->user, &fault)) &&
                    ((fflush(stdout) == 0 && !ferror(stdout)) ||
                     fi_fail_errno(&fault, FI_FILE_UNWRITABLE, "cannot write the export"));
    if (ok && (walk.problems > 0 || exporting.incomplete))
        return CLI_FAILED;
    return cli_status(ok, &fault);
}
