#include "pam_facein/cli/keys/key_create.h"

#include <sodium.h>
#include <stdio.h>

#include "common/base/clock.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/keys/talk.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

#define PLUG_IN_SECONDS 30

struct visit {
    const struct key_wish *wish;
    struct fi_settings settings;
    struct fi_credentials usable; /* of the existing ones, those that show a key to be enrolled */
    struct fi_request request;
    struct fi_event result;
    struct stored_credentials stored;
    struct talk talk;
};

static bool begin(struct visit *visit, const struct key_wish *wish, struct fi_fault *fault)
{
    const char *const label = wish->label != NULL ? wish->label : FI_DEFAULT_LABEL;
    struct fi_credential labelled;

    *visit = (struct visit){.wish = wish, .talk.stored = &visit->stored};
    fi_settings_default(&visit->settings);
    visit->request = (struct fi_request){
        .channel = FI_ROUTE_LOCAL,
        .pin_mode = FI_PIN_MODE_SEEN,
        .timeout = visit->settings.timeout,
        .suite = wish->suite != NULL ? wish->suite : &fi_es256,
        .challenge = {.purpose = FI_PURPOSE_ENROLMENT, .route = FI_ROUTE_LOCAL},
        .credentials = &visit->usable,
    };
    return fi_challenge_describe(&visit->request.challenge, wish->user, "facein", "", fault) &&
           fi_credential_set_label(&labelled, fi_span_of(label), fault) &&
           fi_append(visit->request.label, sizeof visit->request.label, "%s", labelled.label);
}

static void end(struct visit *visit)
{
    fi_credentials_free(&visit->stored.list);
    fi_credentials_free(&visit->usable);
    sodium_memzero(visit, sizeof *visit);
}

static bool perform(struct visit *visit, enum fi_operation operation, struct fi_fault *fault)
{
    fi_credentials_free(&visit->stored.list);
    visit->request.operation = operation;
    return talk_until_pin_suits(&visit->talk, &visit->request, &visit->result, fault);
}

static bool suits(const struct key_wish *wish, const struct fi_credential *credential)
{
    return !credential->revoked && fi_credentials_find(wish->existing, &credential->id) == NULL &&
           (wish->suite == NULL || wish->suite == credential->suite) &&
           (wish->suits == NULL || wish->suits(wish->context, credential));
}

static bool choose_stored(struct fi_credentials *chosen, struct visit *visit,
                          struct fi_fault *fault)
{
    struct stored_credentials *const stored = &visit->stored;
    bool ok = stored->list.count == 0 || fi_revoked_apply(&stored->list, fault);

    for (int others = 0; others <= (visit->wish->any_name ? 1 : 0) && chosen->count == 0;
         others++) {
        for (size_t i = 0; ok && i < stored->list.count; i++) {
            struct fi_credential *const credential = &stored->list.items[i];

            credential->added = fi_date_today();
            if (stored->for_another_name[i] == others && suits(visit->wish, credential))
                ok = fi_credentials_add(chosen, credential, fault);
        }
    }
    return ok;
}

/* A label picks one of several stored credentials, or else renames the first. */
static bool apply_label(struct fi_credentials *list, const char *label, struct fi_fault *fault)
{
    const struct fi_credential *const named = fi_credentials_labelled(list, label);

    if (named != NULL) {
        list->items[0] = *named;
        list->count = 1;
    }
    return fi_credential_set_label(&list->items[0], fi_span_of(label), fault);
}

static bool take_new(struct key_yield *yield, const struct visit *visit, struct fi_fault *fault)
{
    struct fi_credential made;

    if (!talk_read_credential(&made, &visit->result) || made.suite != visit->request.suite)
        return fi_fail(fault, FI_KEY_FAULT);
    if ((visit->result.abilities & FI_KEY_UNSURE) != 0)
        cli_warn("this key would not say whether it is already enrolled; if it is, the new "
                 "credential is no backup");
    else if (visit->result.reason == FI_UNSURE_HIDDEN)
        cli_warn("this key may store an earlier credential that it would not give back, so a new "
                 "one was made");
    made.added = fi_date_today();
    yield->stored = fi_credentials_find(&visit->stored.list, &made.id) != NULL;
    return fi_credentials_add(&yield->credentials, &made, fault);
}

static bool explain(struct key_yield *yield, const struct visit *visit, struct fi_fault *fault)
{
    const struct fi_credential *const held = fi_event_credential(&visit->result, &visit->request);

    if (fault->reason == FI_NO_KEY)
        return fi_failf(fault, FI_NO_KEY,
                        "no security key found; plug one in and run the command again");
    if (fault->reason == FI_ALREADY_ENROLLED &&
        (held == NULL || !fi_credentials_add(&yield->credentials, held, fault)))
        return fi_fail(fault, FI_KEY_FAULT);
    return false;
}

static bool recall_or_make(struct key_yield *yield, struct visit *visit, struct fi_fault *fault)
{
    static const enum fi_operation operations[] = {[STORED_OR_NEW] = FI_OPERATION_OBTAIN,
                                                   [NEW_STORED] = FI_OPERATION_STORE,
                                                   [NEW_UNSTORED] = FI_OPERATION_CREATE};

    if (!perform(visit, operations[visit->wish->storing], fault))
        return explain(yield, visit, fault);
    if (visit->result.text[0] == '\0' && visit->wish->storing == STORED_OR_NEW) {
        if (!choose_stored(&yield->credentials, visit, fault))
            return false;
        yield->stored = yield->recalled = yield->credentials.count > 0;
        if (yield->recalled)
            return true;
        /* The PIN is not asked again, so a key that is plugged in later must not be waited for. */
        visit->request.wait = 0;
        if (!perform(visit, FI_OPERATION_STORE, fault))
            return explain(yield, visit, fault);
    }
    return take_new(yield, visit, fault);
}

static bool check(const struct key_yield *yield, struct visit *visit, struct fi_fault *fault)
{
    const struct fi_credentials only = {yield->credentials.items, 1};
    struct key_round round = {.user = visit->wish->user,
                              .service = "facein",
                              .credentials = &only,
                              .settings = &visit->settings,
                              .purpose = FI_PURPOSE_ENROLMENT,
                              .route = FI_ROUTE_LOCAL};

    visit->settings.verification_required =
        (visit->result.abilities & (FI_KEY_HAS_PIN | FI_KEY_HAS_FINGERPRINT)) != 0;
    fprintf(stderr, "Now checking that the key works, which takes a %stouch.\n",
            yield->recalled ? "" : "second ");
    if (!talk_run_round(&round, &visit->talk, &only, fault))
        return fault->reason == FI_FOREIGN_KEY &&
               fi_failf(fault, FI_FOREIGN_KEY,
                        "no attached key owns to the new credential; if it is still plugged in, it "
                        "hides every credential until it has the PIN, and cannot be used");
    if (!visit->settings.verification_required)
        cli_warn("this key has no PIN or fingerprint, so it serves only services set to "
                 "verify=touch");
    return true;
}

bool key_obtain(struct key_yield *yield, const struct key_wish *wish, struct fi_fault *fault)
{
    struct visit visit;
    /* An OpenSSH key serves fewer routes, so its holder may want a credential of ours too. */
    const bool begun = begin(&visit, wish, fault) &&
                       fi_credentials_select(&visit.usable, wish->existing, FI_ROUTE_SSH, fault);

    visit.request.wait = terminal_present() ? PLUG_IN_SECONDS : 0;
    const bool ok =
        begun && recall_or_make(yield, &visit, fault) &&
        (wish->label == NULL || apply_label(&yield->credentials, visit.request.label, fault)) &&
        check(yield, &visit, fault);
    end(&visit);
    return ok;
}

/* A key tells labels and user names only to its verified holder. */
static bool has_more_to_tell(const struct visit *visit, const struct fi_credentials *found)
{
    return visit->result.reason == FI_UNSURE_HIDDEN || found->count > 1 ||
           (found->count == 1 && visit->wish->label != NULL);
}

bool key_recall(struct fi_credentials *found, const struct key_wish *wish, bool may_ask,
                struct fi_fault *fault)
{
    struct visit visit;
    bool ok = begin(&visit, wish, fault) && perform(&visit, FI_OPERATION_GLANCE, fault) &&
              choose_stored(found, &visit, fault);

    if (ok && may_ask && has_more_to_tell(&visit, found)) {
        visit.talk.pin_prompt = "FaceIn: PIN of your security key, to get your credentials back "
                                "from it (Enter skips): ";
        /* Short of a wrong PIN, what the keys gave unasked is better than nothing. */
        if (perform(&visit, FI_OPERATION_RECALL, fault)) {
            fi_credentials_free(found);
            ok = choose_stored(found, &visit, fault);
        } else if (fi_reason_info(fault->reason)->outcome == FI_OUTCOME_WRONG) {
            ok = false;
        }
    }
    if (ok && wish->label != NULL && found->count == 1 &&
        fi_span_is_exactly(fi_span_of(found->items[0].label), FI_DEFAULT_LABEL))
        ok = apply_label(found, visit.request.label, fault);
    end(&visit);
    return ok;
}
