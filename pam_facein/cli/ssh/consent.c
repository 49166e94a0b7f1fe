#include "pam_facein/cli/ssh/consent.h"

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/channel/prompts.h"
#include "common/system/turn.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/ssh/client_keys.h"
#include "pam_facein/cli/ssh/throttle.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/terminal.h"
#include "pam_facein/cli/window/client.h"

#define LOGIN_SECONDS 30
/* The server's timeout= ends a forwarded request, by hanging up. */
#define FORWARDED_SECONDS FI_SECONDS_MAX

struct consent {
    const struct remote_request *remote;
    struct fi_request request;
    struct destination destination;
    struct fi_turn turn;
    char heading[320];
    struct fi_approval approval;
    bool shown;      /* the user has been disturbed */
    bool agreed;     /* the user said yes, or need not be asked */
    bool unapproved; /* a key began to blink before the user agreed */
};

static bool cancelled(void *context)
{
    const struct consent *const consent = context;
    return consent->unapproved || consent->remote->abandoned(consent->remote->context);
}

static bool put(struct consent *consent, const char *text, struct fi_pin *pin,
                struct fi_fault *fault)
{
    const struct remote_request *const remote = consent->remote;
    const struct question question = {
        .heading = consent->heading,
        .text = text,
        .reply = pin != NULL ? pin->text : NULL,
        .size = sizeof pin->text,
        .askpass = session_askpass(),
        .reader = remote->channel == FI_ROUTE_AGENT ? remote->ssh : 0,
        .cancelled = cancelled,
        .context = consent,
    };

    consent->shown = true;
    consent->agreed =
        ask(&question, fault) && (!cancelled(consent) || fi_fail(fault, FI_CANCELLED)) &&
        (pin == NULL || pin->text[0] != '\0' || fi_failf(fault, FI_REFUSED, "refused"));
    return consent->agreed;
}

/* A PIN prompt is a question already; a key that needs none would start to blink unasked. */
static bool answer(void *context, const struct fi_event *event, const char *prompt,
                   struct fi_pin *pin, struct fi_fault *fault)
{
    struct consent *const consent = context;
    char text[sizeof consent->approval + 64] = "";

    if (event->type != FI_EVENT_ASK)
        return put(consent, prompt, pin, fault);
    fi_append(text, sizeof text, "Approve %s, then touch your key?", consent->approval.text);
    return consent->agreed || put(consent, text, NULL, fault);
}

static void show(void *context, const struct fi_event *event, const char *text)
{
    struct consent *const consent = context;
    const bool is_cue = event->type == FI_EVENT_TOUCH || event->type == FI_EVENT_FINGERPRINT;

    if (is_cue && !consent->agreed) {
        consent->unapproved = true;
        return;
    }
    if (is_cue && !consent->shown)
        terminal_tell(consent->heading);
    consent->shown = true;
    terminal_tell(text);
}

/* The heading names the server by what ssh checked. The challenge's host name is never shown. */
static bool read_request(struct consent *consent, struct fi_fault *fault)
{
    const struct remote_request *const remote = consent->remote;
    struct fi_request *const request = &consent->request;
    struct destination *const destination = &consent->destination;
    char fingerprint[FI_BASE64_SIZE(FI_BINDING_SIZE)] = "";

    if (!fi_challenge_parse(&request->challenge, remote->challenge, fault))
        return false;
    if (request->challenge.route != remote->channel ||
        request->challenge.purpose != FI_PURPOSE_LOGIN)
        return fi_fail(fault, FI_WRONG_ROUTE);
    if (!session_destination(remote->ssh, destination, fault))
        return false;
    request->binding = destination->binding;
    consent->approval = fi_approval_of(&request->challenge);
    return (fi_base64_append(fingerprint, sizeof fingerprint,
                             (struct fi_bytes){destination->binding.fingerprint, FI_BINDING_SIZE},
                             FI_BASE64_UNPADDED) &&
            fi_append(consent->heading, sizeof consent->heading,
                      "FaceIn: request from %s (SHA256:%s)", fi_shown(destination->name).text,
                      fingerprint)) ||
           fi_fail(fault, FI_SYSTEM_ERROR);
}

static bool use_key(struct consent *consent, struct fi_event *proof, struct fi_fault *fault)
{
    const struct fi_dialogue dialogue = {consent, consent->approval.text, show, answer, cancelled};

    if (window_ask(&consent->request, fi_shown(consent->destination.name).text, &dialogue, proof,
                   fault))
        return true;
    if (fault->reason != FI_NO_WINDOW)
        return false;
    consent->turn.approval = consent->approval.text;
    if (!fi_turn_take(&consent->turn, cancelled, consent))
        return fi_fail(fault, FI_CANCELLED);
    /* At login ssh is waiting and the terminal is ours: the cue is enough, and Ctrl-C refuses. */
    consent->agreed =
        consent->remote->channel == FI_ROUTE_SSH && session_askpass() == NULL && !desktop_present();
    consent->request.asks_first = !consent->agreed;
    return fi_prover_call(&consent->request, &dialogue, proof, fault) &&
           (consent->agreed || fi_fail(fault, FI_REFUSED));
}

static bool prove(struct consent *consent, struct fi_event *proof, struct fi_fault *fault)
{
    struct fi_credentials credentials = {0};

    consent->request.credentials = &credentials;
    const bool ok = read_request(consent, fault) &&
                    client_keys_for(&credentials, consent->remote->channel,
                                    environment_value(SESSION_KEY_LABEL), fault) &&
                    use_key(consent, proof, fault) && key_proof_sound(proof, fault);
    fi_credentials_free(&credentials);
    consent->request.credentials = NULL;
    return ok;
}

bool consent_prove(const struct remote_request *remote, struct fi_event *proof,
                   struct fi_fault *fault)
{
    const bool login = remote->channel == FI_ROUTE_SSH;
    struct consent consent = {.remote = remote,
                              .turn.needs_no_terminal = true,
                              .request = {.operation = FI_OPERATION_PROVE,
                                          .channel = remote->channel,
                                          .pin_mode = FI_PIN_MODE_SEEN,
                                          .timeout = login ? LOGIN_SECONDS : FORWARDED_SECONDS}};
    struct throttle throttle;

    if (!throttle_enter(&throttle, fault))
        return false;
    const bool ok = prove(&consent, proof, fault);
    const bool is_news = throttle_leave(&throttle, ok ? FI_VERIFIED : fault->reason, consent.shown);
    /* A forwarded request's reason goes back to sudo, which says it. */
    if (!ok && is_news && fault->reason != FI_CANCELLED &&
        (login || fault->reason >= FI_FIRST_LOCAL_REASON)) {
        char line[sizeof fault->message + 80] = "";
        fi_append(line, sizeof line, "FaceIn: %s%s", fault->message,
                  fault->reason == FI_FOREIGN_KEY
                      ? "; if it is yours, 'facein keygen' gets its line back"
                      : "");
        terminal_tell(line);
    }
    fi_turn_end(&consent.turn);
    return ok;
}
