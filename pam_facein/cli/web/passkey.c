#include "pam_facein/cli/web/passkey.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/base/random.h"
#include "common/registry/registry_edit.h"
#include "common/system/atomic_file.h"
#include "common/verifier/verifier.h"
#include "common/web/invitation.h"
#include "common/web/notice_topic.h"
#include "common/web/round.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

#define CODE_TRIES 3
#define MAKING_SECONDS 300 /* a first passkey takes longer than an approval */
#define TYPING_SECONDS 300

/* page= and relay= may stand in the file's global part or under [sudo]. */
static bool load_settings(struct fi_settings *settings, struct fi_fault *fault)
{
    return account_settings(settings, "sudo", fault) && fi_web_ready(settings, fault);
}

static bool ask_phone(struct fi_web_answer *answer, struct fi_challenge *challenge,
                      const struct fi_settings *settings, struct fi_fault *fault)
{
    struct fi_web_round round = {
        .settings = settings, .cancelled = fi_interrupted, .holds_interrupt = true};
    struct fi_web_invitation invitation;

    bool ok = fi_web_post(&round, challenge, fault);
    if (ok) {
        fi_web_invite(&invitation,
                      challenge->purpose == FI_PURPOSE_ENROLMENT
                          ? "Open this on your phone, and make a passkey there:"
                          : "Open this on your phone, and approve the test there:",
                      round.request.link, settings->qr != FI_QR_NEVER);
        terminal_tell(invitation.text);
        ok = fi_web_await(&round, answer, fi_web_deadline(&round), fault);
    }
    fi_web_end(&round);
    return ok;
}

static bool describe(struct fi_credential *made, const struct fi_web_reply *reply,
                     const struct fi_web_address *page, struct fi_fault *fault)
{
    made->added = fi_date_today();
    memcpy(made->origin, page->origin, sizeof made->origin);
    return fi_credential_set_rp_id(made, fi_span_of(page->host), fault) &&
           fi_credential_set_key(made, &fi_es256,
                                 (struct fi_bytes){reply->key.bytes, fi_es256.point_size}, fault);
}

/* Anyone who saw the link can reply. The code shows that the phone in this person's hand did. */
static bool read_code(struct fi_web_code *code, const struct fi_web_reply *reply,
                      struct fi_fault *fault)
{
    char typed[FI_LINE_SIZE];

    for (int tries = 0; tries < CODE_TRIES; tries++) {
        if (tries > 0)
            terminal_tell("That is not the code.");
        if (!terminal_read("Six-digit code that the phone shows: ", true, typed, sizeof typed,
                           fault))
            return false;
        *code = fi_web_code_in(typed);
        if (strcmp(code->text, reply->code) == 0)
            break;
    }
    return true;
}

bool passkey_create(struct fi_credential *made, const char *user, struct fi_fault *fault)
{
    struct fi_settings settings;
    struct fi_credentials only = {made, 0};
    struct fi_verifier verifier = {.challenge = {.purpose = FI_PURPOSE_ENROLMENT,
                                                 .route = FI_ROUTE_WEB,
                                                 .verification_required = true,
                                                 .code_required = true,
                                                 .command.input = FI_INPUT_TERMINAL},
                                   .credentials = &only,
                                   .origin = settings.page.origin,
                                   .state_directory = FI_STATE_DIRECTORY,
                                   .read_only = true};
    struct fi_web_answer answer;
    struct fi_web_reply reply;
    struct fi_web_code code;

    if (!load_settings(&settings, fault))
        return false;
    if (!terminal_present())
        return fi_failf(fault, FI_CONVERSATION_FAILED,
                        "there is no terminal on which to show the link and type the code");
    settings.web_timeout = MAX(settings.web_timeout, MAKING_SECONDS);
    verifier.deadline = fi_deadline_in(1000 * ((int64_t)settings.web_timeout + TYPING_SECONDS));
    if (!fi_challenge_describe(&verifier.challenge, user, "facein", "", fault) ||
        !fi_verifier_begin(&verifier, fault) ||
        !ask_phone(&answer, &verifier.challenge, &settings, fault))
        return false;
    if (!fi_web_reply_parse(&reply, fi_web_answer_bytes(&answer), &verifier.challenge, fault) ||
        !describe(made, &reply, &settings.page, fault) || !read_code(&code, &reply, fault))
        return false;
    only.count = 1;
    return fi_verifier_finish_web(&verifier, fi_web_answer_bytes(&answer), code.text, fault);
}

static bool can_prove(const struct key_round *round, struct fi_fault *fault)
{
    const char *const origin = round->settings->page.origin;

    if (geteuid() != 0)
        return fi_failf(fault, FI_NO_ROUTE,
                        "only root can start the courier of route web; run this with sudo");
    return fi_web_ready(round->settings, fault) &&
           (fi_credentials_hold_passkey(round->credentials, origin) ||
            fi_failf(fault, FI_NO_ROUTE,
                     "no passkey of %s is enrolled for this user; run 'sudo facein enroll --web'",
                     origin));
}

bool passkey_prove(struct key_round *round, struct fi_fault *fault)
{
    struct fi_verifier verifier = {
        .challenge = {.purpose = round->purpose,
                      .route = FI_ROUTE_WEB,
                      .verification_required = true,
                      .command.input = FI_INPUT_NONE},
        .credentials = round->credentials,
        .origin = round->settings->page.origin,
        .state_directory = FI_STATE_DIRECTORY,
        .read_only = true,
        .deadline =
            fi_deadline_in(1000 * ((int64_t)round->settings->web_timeout + TYPING_SECONDS))};
    struct fi_web_answer answer;

    if (!can_prove(round, fault) ||
        !fi_challenge_describe(&verifier.challenge, round->user, round->service, "", fault) ||
        !fi_verifier_begin(&verifier, fault) ||
        !ask_phone(&answer, &verifier.challenge, round->settings, fault) ||
        !fi_verifier_finish_web(&verifier, fi_web_answer_bytes(&answer), "", fault))
        return false;
    round->used = verifier.credential;
    round->flags = verifier.flags;
    return true;
}

static bool has_passkey(const char *user, const struct fi_settings *settings,
                        struct fi_fault *fault)
{
    struct fi_credentials all = {0};
    struct fi_damage damage = {0};

    const bool found = user_keys_load(&all, settings, user, &damage, fault) &&
                       (fi_credentials_hold_passkey(&all, settings->page.origin) ||
                        fi_failf(fault, FI_UNENROLLED, "%s has no passkey to notify; add --web",
                                 fi_shown(user).text));
    fi_credentials_free(&all);
    return found;
}

static bool draw_topic(struct fi_web_topic *topic, const struct fi_directory *directory,
                       const char *user, struct fi_fault *fault)
{
    uint8_t bytes[FI_WEB_TOPIC_BYTES];

    if (!fi_random(bytes, sizeof bytes) || !fi_web_topic_of(topic, bytes))
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot draw a topic");
    const struct fi_span parts[] = {fi_span_of(FI_NOTICE_TAG " "), fi_span_of(topic->text),
                                    fi_span_of("\n")};
    return fi_atomic_write(directory, user, 0600, parts, FI_COUNT(parts), fault);
}

bool passkey_subscribe(const char *user, struct fi_fault *fault)
{
    struct account account;
    struct fi_settings settings;
    struct fi_locked_directory locked;
    struct fi_web_topic topic;

    if (!account_require_root("enroll", fault) || !account_find(&account, user, fault) ||
        !load_settings(&settings, fault) || !has_passkey(account.name, &settings, fault) ||
        !fi_directory_lock(&locked, FI_NOTICE_DIRECTORY, FI_EDIT_LOCK_WAIT_MS, fault))
        return false;
    const bool ok =
        fi_notice_topic_load(&topic, account.name, fault) &&
        (topic.text[0] != '\0' || draw_topic(&topic, &locked.directory, account.name, fault));
    fi_directory_unlock(&locked);
    if (ok)
        printf("For notifications, subscribe to this topic in the ntfy app:\n  %s/%s\n"
               "Keep it secret: whoever has it can read and send requests, though not approve.\n",
               settings.relay.url, topic.text);
    return ok;
}
