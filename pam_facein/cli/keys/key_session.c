#include "pam_facein/cli/keys/key_session.h"

#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/paths.h"
#include "common/channel/prompts.h"
#include "common/registry/registry.h"
#include "common/system/forwarding.h"
#include "common/verifier/host_keys.h"
#include "common/verifier/verifier.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

#define ROUND_SECONDS (3 * FI_SECONDS_MAX)
#define PLUG_IN_SECONDS 30
#define NEW_PIN_TRIES 3

struct talk {
    struct fi_pin pin; /* kept from making a credential to proving with it */
    int pins_chosen;   /* new PINs offered to the key */
    const struct fi_request *request;
    struct attached_keys *keys;
};

static void note_key(const struct talk *talk, const struct fi_event *event)
{
    if (talk->keys->count == KEYS_SHOWN_MAX)
        return;
    struct attached_key *const key = &talk->keys->items[talk->keys->count++];
    const struct fi_answer answer = fi_event_answer(event, talk->request);
    *key = (struct attached_key){.abilities = event->abilities,
                                 .tries = event->tries,
                                 .verdict = answer.verdict,
                                 .trouble = answer.because};
    if (fi_answer_claims(answer))
        key->credential = fi_event_credential(event, talk->request);
    fi_append(key->name, sizeof key->name, "%s", event->text);
}

static void show(void *context, const struct fi_event *event, const char *text)
{
    if (event->type == FI_EVENT_KEY) {
        note_key(context, event);
        return;
    }
    fflush(stdout);
    fprintf(stderr, "%s\n", text);
}

/* A key measures a PIN in code points, not bytes. */
static size_t count_characters(const char *text)
{
    size_t count = 0;

    for (; *text != '\0'; text++)
        count += ((uint8_t)*text & 0xc0) != 0x80 ? 1 : 0;
    return count;
}

static bool choose_pin(struct fi_pin *pin, unsigned shortest, struct fi_fault *fault)
{
    struct fi_pin again;

    for (int tries = 0; tries < NEW_PIN_TRIES; tries++) {
        if (!ask_secret("New PIN: ", pin->text, sizeof pin->text, fault))
            return false;
        if (count_characters(pin->text) < shortest || strlen(pin->text) >= FI_PIN_SIZE) {
            cli_warn("a PIN for this key has %u to %d characters, not only digits", shortest,
                     FI_PIN_SIZE - 1);
            continue;
        }
        const bool read = ask_secret("New PIN again (then touch the key): ", again.text,
                                     sizeof again.text, fault);
        const bool same = read && strcmp(pin->text, again.text) == 0;
        sodium_memzero(&again, sizeof again);
        if (!read || same)
            return same;
        cli_warn("the two PINs differ");
    }
    return fi_failf(fault, FI_CANCELLED, "no PIN was set; run the command again");
}

static bool offer_pin(struct talk *talk, const struct fi_event *offer, struct fi_fault *fault)
{
    if (talk->pins_chosen == 0 &&
        !terminal_confirm("This key has no PIN, so anyone who holds it can use it. Set one now?",
                          true)) {
        fputs("Touch your security key to go on.\n", stderr);
        return true;
    }
    talk->pins_chosen++;
    return choose_pin(&talk->pin, offer->detail > FI_PIN_MIN ? offer->detail : FI_PIN_MIN, fault);
}

static bool ask_pin(void *context, const struct fi_event *event, const char *prompt,
                    struct fi_pin *pin, struct fi_fault *fault)
{
    struct talk *const talk = context;
    bool ok = true;

    if (event->type == FI_EVENT_OFFER_PIN)
        ok = offer_pin(talk, event, fault);
    else if (talk->pin.text[0] == '\0')
        ok = ask_secret(prompt, talk->pin.text, sizeof talk->pin.text, fault);
    *pin = talk->pin;
    return ok;
}

static bool call(struct talk *talk, const struct fi_request *request, struct fi_event *result,
                 struct fi_fault *fault)
{
    const struct fi_approval approval = fi_approval_of(&request->challenge);
    const struct fi_dialogue dialogue = {talk, approval.text, show, ask_pin, NULL};

    talk->request = request;
    if (fi_prover_call(request, &dialogue, result, fault))
        return true;
    return fault->reason == FI_SKIPPED &&
           fi_failf(fault, FI_SKIPPED, "no PIN was given, so nothing was done");
}

static bool prepare_agent(struct fi_request *request, struct fi_host_keys *host_keys,
                          const struct fi_settings *settings, struct fi_fault *fault)
{
    account_adopt_agent();
    const char *const path = getenv("SSH_AUTH_SOCK");
    if (path == NULL || !fi_span_copy(fi_span_of(path), request->socket, sizeof request->socket))
        return fi_forwarding_is_missing() ? fi_forwarding_explain(fault, FI_NO_AGENT)
                                          : fi_fail(fault, FI_NO_AGENT);
    if (fi_host_keys_load(host_keys, settings->host_keys, fault))
        return true;
    /* A desktop has an agent and perhaps no host keys; like the module, we try the next route. */
    fault->reason = FI_NO_AGENT;
    return false;
}

static bool run_round(struct key_round *round, struct talk *talk,
                      const struct fi_credentials *usable, struct fi_fault *fault)
{
    const bool forwarded = round->route == FI_ROUTE_AGENT;
    struct fi_host_keys host_keys;
    struct fi_verifier verifier = {
        .challenge = {.purpose = round->purpose,
                      .route = round->route,
                      .verification_required = round->settings->verification_required},
        .credentials = round->credentials,
        .host_keys = &host_keys,
        .state_directory = FI_STATE_DIRECTORY,
        .read_only = true,
        .deadline = fi_deadline_in(1000 * (int64_t)ROUND_SECONDS),
    };
    struct fi_request request = {
        .operation = forwarded ? FI_OPERATION_AGENT : FI_OPERATION_PROVE,
        .channel = round->route,
        .pin_mode = forwarded ? FI_PIN_MODE_NEVER : FI_PIN_MODE_SEEN,
        .timeout = round->settings->timeout,
        .wait = round->settings->wait,
        .credentials = usable,
    };
    struct fi_event result;

    if (forwarded && !prepare_agent(&request, &host_keys, round->settings, fault))
        return false;
    if (!fi_challenge_describe(&verifier.challenge, round->user, round->service, "", fault) ||
        !fi_verifier_begin(&verifier, fault))
        return false;
    request.challenge = verifier.challenge;
    if (!call(talk, &request, &result, fault) ||
        !fi_verifier_finish(&verifier, fi_span_of(result.text), fault))
        return false;
    round->used = verifier.credential;
    round->flags = verifier.flags;
    return true;
}

bool key_proof_sound(const struct fi_event *proof, struct fi_fault *fault)
{
    struct fi_proof parsed;
    return fi_proof_parse(&parsed, fi_span_of(proof->text), fault) || fi_fail(fault, FI_KEY_FAULT);
}

bool key_ask(const struct fi_request *request, struct fi_event *result, struct fi_fault *fault)
{
    struct talk talk = {0};
    const bool ok = call(&talk, request, result, fault);

    sodium_memzero(&talk, sizeof talk);
    return ok;
}

bool key_answer(const struct fi_request *request, struct fi_event *proof, struct fi_fault *fault)
{
    return key_ask(request, proof, fault) && key_proof_sound(proof, fault);
}

bool key_prove(struct key_round *round, struct fi_fault *fault)
{
    struct talk talk = {0};
    struct fi_credentials usable = {0};

    const bool ok = fi_credentials_select(&usable, round->credentials, round->route, fault) &&
                    (usable.count > 0 ||
                     fi_registry_explain(round->credentials, &(struct fi_damage){0}, fault)) &&
                    run_round(round, &talk, &usable, fault);
    sodium_memzero(&talk, sizeof talk);
    fi_credentials_free(&usable);
    return ok;
}

/* The worker reads untrusted bytes from the device, so it may choose only key and handle. */
static bool read_made(struct fi_credential *made, const struct fi_event *event,
                      const struct fi_suite *suite)
{
    struct fi_fault ignored;

    return fi_credential_parse(made, fi_span_of(event->text), &ignored) && made->suite == suite &&
           strcmp(made->rp_id, FI_RP_ID) == 0 && made->handle_length > 0 && !made->always_verify &&
           made->expires == 0;
}

/* A key does not say what its rules for a PIN are, beyond the length. */
static bool call_until_pin_suits(struct talk *talk, const struct fi_request *request,
                                 struct fi_event *result, struct fi_fault *fault)
{
    for (int round = 1; !call(talk, request, result, fault); round++) {
        if (fault->reason != FI_PIN_POLICY || talk->pins_chosen != round)
            return false;
        if (round == NEW_PIN_TRIES)
            return fi_failf(fault, FI_PIN_POLICY,
                            "the key refused each PIN, so none was set; see its maker's rules");
        cli_warn("the key refused that PIN as too short or too simple; choose another");
        sodium_memzero(&talk->pin, sizeof talk->pin);
    }
    return true;
}

static bool make(struct talk *talk, struct fi_request *request, const char *user,
                 struct fi_credential *made, bool *can_verify, struct fi_fault *fault)
{
    struct fi_event result;

    if (!fi_challenge_describe(&request->challenge, user, "facein", "", fault))
        return false;
    if (call_until_pin_suits(talk, request, &result, fault)) {
        if ((result.abilities & FI_KEY_UNSURE) != 0)
            cli_warn("this key would not say whether it is already enrolled; if it is, the new "
                     "credential is no backup");
        *can_verify = (result.abilities & (FI_KEY_HAS_PIN | FI_KEY_HAS_FINGERPRINT)) != 0;
        return read_made(made, &result, request->suite) || fi_fail(fault, FI_KEY_FAULT);
    }
    const struct fi_credential *const held = fi_event_credential(&result, request);
    if (fault->reason == FI_ALREADY_ENROLLED && held == NULL)
        return fi_fail(fault, FI_KEY_FAULT);
    if (fault->reason == FI_ALREADY_ENROLLED)
        *made = *held;
    if (fault->reason == FI_NO_KEY)
        fi_failf(fault, FI_NO_KEY, "no security key found; plug one in and run the command again");
    return false;
}

bool key_create(struct fi_credential *made, const char *user, const char *label,
                const struct fi_suite *suite, const struct fi_credentials *existing,
                struct fi_fault *fault)
{
    const struct fi_credentials only = {made, 1};
    struct fi_settings settings;
    struct fi_credentials usable = {0};
    struct talk talk = {0};
    struct key_round round = {user,           "facein", &only, &settings, FI_PURPOSE_ENROLMENT,
                              FI_ROUTE_LOCAL, NULL,     0};

    fi_settings_default(&settings);
    struct fi_request request = {
        .operation = FI_OPERATION_CREATE,
        .channel = FI_ROUTE_LOCAL,
        .pin_mode = FI_PIN_MODE_SEEN,
        .timeout = settings.timeout,
        .wait = terminal_present() ? PLUG_IN_SECONDS : 0,
        .suite = suite,
        .challenge = {.purpose = FI_PURPOSE_ENROLMENT, .route = FI_ROUTE_LOCAL},
        .credentials = &usable,
    };
    bool ok = true;
    for (size_t i = 0; ok && i < existing->count; i++) {
        /* An OpenSSH key serves fewer routes, so its holder may want a credential of ours too. */
        if (fi_credential_counts(&existing->items[i], FI_ROUTE_SSH, fi_date_today()))
            ok = fi_credentials_add(&usable, &existing->items[i], fault);
    }
    ok = ok && make(&talk, &request, user, made, &settings.verification_required, fault) &&
         fi_credential_set_label(made, fi_span_of(label), fault);
    if (ok) {
        fputs("Now checking that the key works, which takes a second touch.\n", stderr);
        made->added = fi_date_today();
        ok = run_round(&round, &talk, &only, fault);
        if (!ok && fault->reason == FI_FOREIGN_KEY)
            fi_failf(fault, FI_FOREIGN_KEY,
                     "no attached key owns to the new credential; if it is still plugged in, it "
                     "hides every credential until it has the PIN, and cannot be used");
    }
    if (ok && !settings.verification_required)
        cli_warn("this key has no PIN or fingerprint, so it serves only services set to "
                 "verify=touch");
    sodium_memzero(&talk, sizeof talk);
    fi_credentials_free(&usable);
    return ok;
}

bool key_inspect(struct attached_keys *keys, const struct fi_credentials *credentials,
                 uint16_t wait, struct fi_fault *fault)
{
    const struct fi_request request = {
        .operation = FI_OPERATION_INSPECT, .timeout = 1, .wait = wait, .credentials = credentials};
    struct talk talk = {.keys = keys};
    struct fi_event result;

    keys->count = 0;
    return call(&talk, &request, &result, fault);
}

bool key_may_blink_unasked(const struct attached_key *key, const struct fi_challenge *challenge)
{
    if (key->verdict == FI_NOT_MINE)
        return false;
    if ((key->abilities & FI_KEY_ANSWERED) == 0)
        return key->trouble == FI_KEY_LOCKED;
    return (key->abilities & FI_KEY_HAS_FINGERPRINT) != 0 ||
           key->trouble == FI_UNSURE_UNTIL_TOUCH ||
           (!challenge->verification_required && (key->abilities & FI_KEY_MUST_VERIFY) == 0);
}
