#include "pam_facein/cli/sealed/holder.h"

#include <limits.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/base/random.h"
#include "common/channel/prompts.h"
#include "pam_facein/cli/keys/talk.h"
#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/sealed/secret.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"
#include "pam_facein/cli/window/client.h"

#define COMMAND_SIZE 1024
#define DIRECTORY_SIZE 512
#define PLUG_IN_SECONDS 30

struct visit {
    struct holder *holder;
    const struct fi_credential *credential;
    struct fi_approval approval;
    char command[COMMAND_SIZE];                                         /* escaped */
    char heading[COMMAND_SIZE + DIRECTORY_SIZE + SECRET_NAME_MAX + 64]; /* until it is shown */
};

/* On the terminal, since aws keeps a helper's stderr to itself. */
static void show(void *context, const struct fi_event *event, const char *text)
{
    struct visit *const visit = context;

    (void)event;
    if (visit->heading[0] != '\0')
        terminal_tell(visit->heading);
    visit->heading[0] = '\0';
    terminal_tell(text);
}

static bool ask_pin(void *context, const struct fi_event *event, const char *prompt,
                    struct fi_pin *pin, struct fi_fault *fault)
{
    struct visit *const visit = context;
    struct holder *const holder = visit->holder;
    char text[sizeof visit->heading + sizeof(struct fi_sentence)] = "";
    bool ok = true;

    if (holder->pin.text[0] != '\0' && fi_key_id_equal(&holder->pin_of, &visit->credential->id)) {
        const struct fi_event touch = fi_event_of(FI_EVENT_TOUCH);
        show(visit, event, fi_sentence_for(&touch, visit->credential, visit->approval.text).text);
    } else {
        fi_append(text, sizeof text, "%s%s%s", visit->heading,
                  visit->heading[0] != '\0' ? "\n" : "", prompt);
        visit->heading[0] = '\0';
        holder->pin_of = visit->credential->id;
        ok = ask_secret(text, holder->pin.text, sizeof holder->pin.text, fault);
    }
    *pin = holder->pin;
    return ok;
}

static void describe(struct visit *visit, const struct errand *errand)
{
    char here[PATH_MAX];
    char directory[DIRECTORY_SIZE];

    fi_append(visit->approval.text, sizeof visit->approval.text, "%s %s", errand->verb,
              errand->name);
    if (errand->command == NULL)
        return;
    fi_escape(visit->command, sizeof visit->command, fi_span_of(errand->command), "");
    fi_escape(directory, sizeof directory,
              fi_span_of(getcwd(here, sizeof here) != NULL ? here : "a removed directory"), "");
    fi_append(visit->heading, sizeof visit->heading, "FaceIn: \"%s\" in %s asks for %s.",
              visit->command, directory, errand->name);
}

static bool call(struct visit *visit, const struct fi_request *request, const struct errand *errand,
                 struct fi_event *result, struct fi_fault *fault)
{
    const struct fi_dialogue dialogue = {visit, visit->approval.text, show, ask_pin, NULL};
    char note[SECRET_NAME_MAX + COMMAND_SIZE + 32] = "";

    if (errand->command == NULL || visit->holder->direct)
        return fi_prover_call(request, &dialogue, result, fault);
    fi_append(note, sizeof note, "%s\n%s", errand->name, visit->command);
    return window_or_terminal(request, note, &dialogue, result, fault);
}

bool holder_misfit(struct fi_fault *fault)
{
    return fi_failf(fault, FI_FILE_DAMAGED,
                    "the key's secret does not fit it; put back a sound copy of its file under its "
                    "own name, or run 'facein secret restore'");
}

bool holder_wrapping(struct age_key *wrapping, const struct fi_event *answer,
                     struct fi_fault *fault)
{
    uint8_t output[FI_SALTS_SIZE];
    const bool ok = fi_hex_decode(output, sizeof output, fi_span_of(answer->text));

    if (ok)
        age_prf_key(wrapping, output);
    sodium_memzero(output, sizeof output);
    return ok || (answer->text[0] == '\0' ? holder_misfit(fault) : fi_fail(fault, FI_KEY_FAULT));
}

static bool obtain(struct visit *visit, enum fi_operation operation, struct age_seal *seal,
                   const struct errand *errand, struct fi_fault *fault)
{
    struct fi_credential credential = *visit->credential;
    struct fi_request request = {.operation = operation,
                                 .pin_mode = FI_PIN_MODE_SEEN,
                                 .credentials = &(struct fi_credentials){&credential, 1}};
    struct fi_settings settings;
    struct fi_event result;

    if (!account_settings(&settings, "", fault))
        return false;
    request.timeout = settings.timeout;
    request.wait = settings.wait;
    age_prf_salts(request.salts, seal->nonce);
    describe(visit, errand);
    const bool ok = call(visit, &request, errand, &result, fault) &&
                    holder_wrapping(&seal->wrapping, &result, fault);
    if (!ok)
        sodium_memzero(&visit->holder->pin, sizeof visit->holder->pin);
    seal->key = credential.id;
    sodium_memzero(&result, sizeof result);
    return ok;
}

/* The usual sentences speak of logging in. */
static bool reword(struct fi_fault *fault, const struct fi_credential *credential)
{
    const struct fi_shown label = fi_shown(credential->label);

    if (fault->reason == FI_SKIPPED)
        return fi_failf(fault, FI_SKIPPED, "no PIN was given");
    if (fault->reason == FI_NO_KEY || fault->reason == FI_FOREIGN_KEY)
        return fi_failf(fault, fault->reason,
                        "%s; plug in your key \"%s\" or, if it is lost, see 'facein secret restore "
                        "--help'",
                        fault->reason == FI_NO_KEY ? "no security key found"
                                                   : "the attached key is another",
                        label.text);
    return false;
}

bool holder_derive(struct holder *holder, struct age_seal *seal,
                   const struct fi_credential *credential, const struct errand *errand,
                   struct fi_fault *fault)
{
    struct visit visit = {.holder = holder, .credential = credential};

    return obtain(&visit, FI_OPERATION_SECRET, seal, errand, fault) || reword(fault, credential);
}

static bool examine(struct holder *holder, const struct fi_credential *credential,
                    struct fi_fault *fault)
{
    const struct errand errand = {"a test of", "how it guards its secret", NULL};
    struct visit visit = {.holder = holder, .credential = credential};
    struct age_seal seal;

    terminal_tell("Now checking that the key keeps its secret without your touch and without your "
                  "PIN. Touch it each time that it blinks.");
    const bool ok = (fi_random(seal.nonce, sizeof seal.nonce) || fi_fail(fault, FI_SYSTEM_ERROR)) &&
                    obtain(&visit, FI_OPERATION_EXAMINE, &seal, &errand, fault);
    sodium_memzero(&seal, sizeof seal);
    return ok;
}

/* The key does not store it: that would take one of its few places, and be offered for logins. */
static bool make(struct talk *talk, struct fi_credential *made, const char *user,
                 const struct fi_credentials *existing, struct fi_fault *fault)
{
    struct fi_settings settings;
    struct fi_event result;

    if (!account_settings(&settings, "", fault))
        return false;
    struct fi_request request = {
        .operation = FI_OPERATION_CREATE,
        .channel = FI_ROUTE_LOCAL,
        .pin_mode = FI_PIN_MODE_SEEN,
        .timeout = settings.timeout,
        .wait = terminal_present() ? PLUG_IN_SECONDS : 0,
        .suite = &fi_es256,
        .challenge = {.purpose = FI_PURPOSE_ENROLMENT, .route = FI_ROUTE_LOCAL},
        .credentials = existing,
    };
    if (!fi_challenge_describe(&request.challenge, user, "facein", "", fault) ||
        !talk_until_pin_suits(talk, &request, &result, fault))
        return fault->reason == FI_NO_KEY &&
               fi_failf(fault, FI_NO_KEY,
                        "no security key found; plug one in and run the command again");
    if ((result.abilities & (FI_KEY_HAS_PIN | FI_KEY_HAS_FINGERPRINT)) == 0)
        return fi_failf(fault, FI_SECRET_UNVERIFIED,
                        "this key has no PIN, so a touch alone would open an entry; set one with "
                        "'facein pin', or use another key");
    if ((result.abilities & FI_KEY_UNSURE) != 0 && existing->count > 0)
        cli_warn("this key would not say whether it already seals your entries; if it does, it is "
                 "no backup");
    return (talk_read_credential(made, &result) && made->suite == &fi_es256) ||
           fi_fail(fault, FI_KEY_FAULT);
}

bool holder_create(struct holder *holder, struct fi_credential *made, const char *user,
                   const char *label, const struct fi_credentials *existing, struct fi_fault *fault)
{
    struct talk talk = {0};
    const bool ok = make(&talk, made, user, existing, fault) &&
                    fi_credential_set_label(made, fi_span_of(label), fault);

    if (ok) {
        made->added = fi_date_today();
        holder->pin = talk.pin;
        holder->pin_of = made->id;
    }
    sodium_memzero(&talk, sizeof talk);
    return ok && examine(holder, made, fault);
}

const struct fi_credential *holder_find(const struct fi_credentials *credentials)
{
    const struct fi_credential *first = NULL;
    struct attached_keys keys;
    struct fi_fault ignored;

    if (credentials->count == 0 || !key_inspect(&keys, credentials, 0, &ignored))
        return NULL;
    for (size_t i = 0; i < keys.count; i++) {
        const struct fi_credential *const held = keys.items[i].credential;

        if (held != NULL && (first == NULL || held < first))
            first = held;
    }
    return first;
}

bool holder_await(const char *request)
{
    char prompt[256] = "";
    char reply[2];
    struct fi_fault ignored;

    /* Unseen, as someone who expects to be asked for the PIN may type it. */
    fi_append(prompt, sizeof prompt, "%s, then press Enter: ", request);
    return terminal_read(prompt, false, reply, sizeof reply, &ignored);
}
