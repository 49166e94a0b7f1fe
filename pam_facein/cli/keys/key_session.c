#include "pam_facein/cli/keys/key_session.h"

#include <sodium.h>
#include <stdlib.h>

#include "common/base/clock.h"
#include "common/base/paths.h"
#include "common/registry/registry.h"
#include "common/system/forwarding.h"
#include "common/verifier/host_keys.h"
#include "common/verifier/verifier.h"
#include "pam_facein/cli/keys/pin_memory.h"
#include "pam_facein/cli/keys/talk.h"
#include "pam_facein/cli/machine/account.h"

#define ROUND_SECONDS (3 * FI_SECONDS_MAX)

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

bool talk_run_round(struct key_round *round, struct talk *talk, const struct fi_credentials *usable,
                    struct fi_fault *fault)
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
    if (!talk_call(talk, &request, &result, fault) ||
        !fi_verifier_finish(&verifier, fi_span_of(result.text), fault))
        return false;
    round->used = verifier.credential;
    round->flags = verifier.flags;
    pin_memory_keep(round->user, round->used, &talk->pin);
    return true;
}

bool key_proof_sound(const struct fi_event *proof, struct fi_fault *fault)
{
    struct fi_proof parsed;
    return fi_proof_parse(&parsed, fi_span_of(proof->text), fault) || fi_fail(fault, FI_KEY_FAULT);
}

bool key_answer(const struct fi_request *request, struct fi_event *proof, struct fi_fault *fault)
{
    struct talk talk = {0};
    const bool ok = talk_call(&talk, request, proof, fault) && key_proof_sound(proof, fault);

    sodium_memzero(&talk, sizeof talk);
    return ok;
}

bool key_prove(struct key_round *round, struct fi_fault *fault)
{
    struct talk talk = {0};
    struct fi_credentials usable = {0};

    pin_memory_check();
    const bool ok = fi_credentials_select(&usable, round->credentials, round->route, fault) &&
                    (usable.count > 0 ||
                     fi_registry_explain(round->credentials, &(struct fi_damage){0}, fault)) &&
                    talk_run_round(round, &talk, &usable, fault);
    sodium_memzero(&talk, sizeof talk);
    fi_credentials_free(&usable);
    return ok;
}

bool key_confirm(const char *user, struct fi_credential credential, struct fi_fault *fault)
{
    const struct fi_credentials only = {&credential, 1};
    struct fi_settings settings;
    struct key_round round = {.user = user,
                              .service = "facein",
                              .credentials = &only,
                              .settings = &settings,
                              .purpose = FI_PURPOSE_ENROLMENT,
                              .route = FI_ROUTE_LOCAL};
    struct attached_keys keys;

    if (!key_inspect(&keys, &only, 0, fault))
        return false;
    fi_settings_default(&settings);
    settings.wait = 0;
    settings.verification_required = false;
    for (size_t i = 0; i < keys.count; i++) {
        const struct attached_key *const key = &keys.items[i];

        /* A U2F key, which takes no PIN, owns to a handle without signing. */
        if (key->verdict == FI_MINE && (key->abilities & FI_KEY_TAKES_PIN) != 0)
            return true;
        if (key->credential != NULL)
            settings.verification_required =
                (key->abilities & (FI_KEY_HAS_PIN | FI_KEY_HAS_FINGERPRINT)) != 0;
    }
    return key_prove(&round, fault);
}
