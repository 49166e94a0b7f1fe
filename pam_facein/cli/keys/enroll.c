#include <stdio.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/enroll.h"
#include "pam_facein/cli/keys/key_create.h"
#include "pam_facein/cli/keys/registry_walk.h"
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

struct holder_search {
    const struct fi_key_id *id;
    bool found;
};

static void note_holder(void *context, const char *user, const struct fi_credentials *theirs)
{
    struct holder_search *const search = context;

    (void)user;
    search->found = search->found || fi_credentials_find(theirs, search->id) != NULL;
}

/* Two users of one key get a credential each, so that either can be revoked alone. */
static bool is_nobodys(const void *settings, const struct fi_credential *credential)
{
    struct holder_search search = {.id = &credential->id};
    struct registry_walk walk = {.visit = note_holder, .context = &search};
    struct fi_fault ignored;

    return registry_walk(&walk, settings, NULL, &ignored) && walk.problems == 0 && !search.found;
}

static bool obtain(struct fi_credential *credential, const struct key_wish *wish,
                   struct fi_fault *fault)
{
    struct key_yield yield = {0};
    const bool ok = key_obtain(&yield, wish, fault);

    if (yield.credentials.count > 0)
        *credential = yield.credentials.items[0];
    fi_credentials_free(&yield.credentials);
    if (ok && yield.recalled)
        puts("The key already stores a credential for FaceIn, so that one serves here too.");
    if (ok || fault->reason != FI_ALREADY_ENROLLED)
        return ok;
    return fi_failf(fault, FI_ALREADY_ENROLLED,
                    "this key is already enrolled for %s as \"%s\"; plug in a different one, or "
                    "revoke it first",
                    fi_shown(wish->user).text, fi_shown(credential->label).text);
}

bool enroll_key(const struct enrolment *enrolment, struct fi_fault *fault)
{
    const char *const usual = enrolment->web ? "phone" : FI_DEFAULT_LABEL;
    const char *const label = enrolment->label != NULL ? enrolment->label : usual;
    struct account account;
    struct fi_settings settings;
    struct fi_credentials existing = {0};
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_credential credential = {0};
    const struct key_wish wish = {.user = account.name,
                                  .label = enrolment->label,
                                  .suite = enrolment->suite,
                                  .storing = enrolment->no_store ? NEW_UNSTORED : STORED_OR_NEW,
                                  .existing = &existing,
                                  .suits = is_nobodys,
                                  .context = &settings};

    bool ok = account_require_root("enroll", fault) &&
              fi_credential_set_label(&credential, fi_span_of(label), fault) &&
              account_find(&account, enrolment->user, fault) &&
              account_settings(&settings, "", fault) && ensure_registry(&settings, fault) &&
              fi_registry_load(&existing, settings.registry, account.name, &damage, fault) &&
              has_room(&existing, account.name, enrolment->label != NULL ? credential.label : NULL,
                       fault) &&
              (enrolment->web ? passkey_create(&credential, account.name, fault)
                              : obtain(&credential, &wish, fault));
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

const struct fi_suite *enroll_suite_named(const struct cli_call *call, const char *type)
{
    const struct fi_suite *const suite = type != NULL ? fi_suite_named(fi_span_of(type)) : NULL;

    if (type != NULL && suite == NULL)
        cli_misuse(call, "unknown type \"%s\"; use es256 or eddsa", fi_shown(type).text);
    return suite;
}

int run_enroll(const struct cli_call *call)
{
    struct enrolment enrolment = {0};
    const char *type = NULL;
    const char *expires = NULL;
    bool notify = false;
    const struct cli_argument arguments[] = {
        {"[USER]", "whose key it is (default: you, or who ran sudo)", .value = &enrolment.user},
        {"--label LABEL", "a name to tell this key from the user's others",
         .value = &enrolment.label},
        {"--type es256|eddsa", "the kind of signature (default: es256)", .value = &type},
        {"--expires YYYY-MM-DD", "refuse the key from this day on (UTC)", .value = &expires},
        {"--no-store", "take up none of the key's storage", .flag = &enrolment.no_store},
        {"--web", "make a passkey on a phone, for route web", .flag = &enrolment.web},
        {"--notify", "show the topic on which the phone is notified", .flag = &notify},
        {0},
    };
    struct fi_fault fault;

    cli_parse(call, arguments);
    enrolment.suite = enroll_suite_named(call, type);
    if (expires != NULL && (!fi_date_parse(fi_span_trim(fi_span_of(expires)), &enrolment.expires) ||
                            enrolment.expires <= fi_date_today()))
        cli_misuse(call, "--expires needs a date after today as YYYY-MM-DD, not \"%s\"",
                   fi_shown(expires).text);
    if (enrolment.web && (enrolment.suite == &fi_eddsa || enrolment.no_store))
        cli_misuse(call, "a passkey is a stored es256 credential; leave out --type and --no-store");
    const bool enrols = enrolment.web || !notify;
    return cli_status((!enrols || enroll_key(&enrolment, &fault)) &&
                          (!notify || passkey_subscribe(enrolment.user, &fault)),
                      &fault);
}
