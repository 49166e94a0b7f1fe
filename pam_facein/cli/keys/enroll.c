#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/enroll.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/owners.h"
#include "pam_facein/cli/web/passkey.h"

/* Whatever would refuse the new line is found out before the user is asked for a touch. */
static bool has_room(const struct fi_credentials *existing, const char *user, const char *label,
                     struct fi_fault *fault)
{
    if (existing->count >= FI_CREDENTIALS_MAX)
        return fi_failf(fault, FI_BAD_INPUT, "%s has the limit of %d credentials; revoke some",
                        fi_shown(user).text, FI_CREDENTIALS_MAX);
    if (label != NULL && fi_credentials_labelled(existing, label) != NULL)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s already has a key labelled \"%s\"; choose another --label",
                        fi_shown(user).text, fi_shown(label).text);
    return true;
}

static bool ensure_registry(const struct fi_settings *settings, struct fi_fault *fault)
{
    struct fi_directory directory;
    const bool ok = fi_directory_open(&directory, settings->registry, FI_ABSENT_IS_CREATED, fault);

    fi_directory_close(&directory);
    return ok;
}

static bool create(struct fi_credential *credential, const char *user, const char *label,
                   const struct enrolment *enrolment, const struct fi_credentials *existing,
                   struct fi_fault *fault)
{
    if (enrolment->web)
        return passkey_create(credential, user, fault);
    if (key_create(credential, user, label, enrolment->suite, existing, fault))
        return true;
    return fault->reason == FI_ALREADY_ENROLLED &&
           fi_failf(fault, FI_ALREADY_ENROLLED,
                    "this key is already enrolled for %s as \"%s\"; plug in a different one, or "
                    "revoke it first",
                    fi_shown(user).text, fi_shown(credential->label).text);
}

bool enroll_key(const struct enrolment *enrolment, struct fi_fault *fault)
{
    const char *const usual = enrolment->web ? "phone" : "key";
    const char *const label = enrolment->label != NULL ? enrolment->label : usual;
    struct account account;
    struct fi_settings settings;
    struct fi_credentials existing = {0};
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_credential credential = {0};

    bool ok = account_require_root("enroll", fault) &&
              fi_credential_set_label(&credential, fi_span_of(label), fault) &&
              account_find(&account, enrolment->user, fault) &&
              account_settings(&settings, "", fault) && ensure_registry(&settings, fault) &&
              fi_registry_load(&existing, settings.registry, account.name, &damage, fault) &&
              has_room(&existing, account.name, enrolment->label != NULL ? credential.label : NULL,
                       fault) &&
              create(&credential, account.name, label, enrolment, &existing, fault);
    credential.expires = enrolment->expires;
    ok = ok && fi_registry_add(settings.registry, account.name, &credential, fault);
    if (ok) {
        owner_record(account.name, &credential.id);
        audit_credential("enroll", account.name, &credential);
        printf("Enrolled key \"%s\" for %s (id %s).\n", fi_shown(credential.label).text,
               fi_shown(account.name).text, fi_key_id_text(&credential.id).text);
    }
    fi_credentials_free(&existing);
    return ok;
}

int run_enroll(const struct cli_call *call)
{
    struct enrolment enrolment = {0};
    const char *type = fi_es256.name;
    const char *expires = NULL;
    bool notify = false;
    const struct cli_argument arguments[] = {
        {"[USER]", "whose key it is (default: you, or who ran sudo)", .value = &enrolment.user},
        {"--label LABEL", "a name to tell this key from the user's others",
         .value = &enrolment.label},
        {"--type es256|eddsa", "the kind of signature (default: es256)", .value = &type},
        {"--expires YYYY-MM-DD", "refuse the key from this day on (UTC)", .value = &expires},
        {"--web", "make a passkey on a phone, for route web", .flag = &enrolment.web},
        {"--notify", "show the topic on which the phone is notified", .flag = &notify},
        {0},
    };
    struct fi_fault fault;

    cli_parse(call, arguments);
    enrolment.suite = fi_suite_named(fi_span_of(type));
    if (enrolment.suite == NULL)
        cli_misuse(call, "unknown type \"%s\"; use es256 or eddsa", fi_shown(type).text);
    if (expires != NULL && (!fi_date_parse(fi_span_trim(fi_span_of(expires)), &enrolment.expires) ||
                            enrolment.expires <= fi_date_today()))
        cli_misuse(call, "--expires needs a date after today as YYYY-MM-DD, not \"%s\"",
                   fi_shown(expires).text);
    if (enrolment.web && enrolment.suite != &fi_es256)
        cli_misuse(call, "a passkey is of type es256; leave out --type");
    const bool enrols = enrolment.web || !notify;
    return cli_status((!enrols || enroll_key(&enrolment, &fault)) &&
                          (!notify || passkey_subscribe(enrolment.user, &fault)),
                      &fault);
}
