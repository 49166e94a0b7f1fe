/* facein pin: the key's PIN, and how many tries it has left. */
#include <sodium.h>
#include <stdio.h>
#include <sys/prctl.h>

#include "common/base/escape.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/talk.h"

#define WORK_SECONDS 30

#define WAY_OUT                                                                                    \
    "Only a reset clears a forgotten or blocked PIN, and that destroys every credential of the\n"  \
    "key, those for web sites too. In this order:\n"                                               \
    "  1. Get in with your backup key, or the password if it remains.\n"                           \
    "  2. On each machine: sudo facein revoke USER LABEL\n"                                        \
    "  3. Plug the key in afresh and at once run 'fido2-token -R DEVICE', or its maker's tool.\n"  \
    "  4. Enrol it again: sudo facein enroll, and facein copy-id for each server.\n"               \
    "See 'man facein-guide', A FORGOTTEN OR BLOCKED PIN."

bool key_set_pin(struct fi_pin *chosen, struct fi_fault *fault)
{
    const struct fi_request request = {.operation = FI_OPERATION_SET_PIN,
                                       .pin_mode = FI_PIN_MODE_SEEN,
                                       .timeout = WORK_SECONDS,
                                       .credentials = &(struct fi_credentials){0}};
    struct talk talk = {.pin_prompt = "Current PIN (Enter leaves it as it is): "};
    struct fi_event result;
    const bool ok = talk_until_pin_suits(&talk, &request, &result, fault);

    *chosen = talk.new_pin;
    sodium_memzero(&talk, sizeof talk);
    return ok || (fault->reason == FI_SEVERAL_KEYS &&
                  fi_failf(fault, FI_SEVERAL_KEYS,
                           "several keys are attached; unplug all but the one whose PIN to set"));
}

static bool is_blocked(const struct attached_key *key)
{
    return (key->abilities & FI_KEY_HAS_PIN) != 0 && key->tries == 0;
}

static void describe(const struct attached_key *key)
{
    printf("%s: ", fi_shown(key->name).text);
    if ((key->abilities & FI_KEY_ANSWERED) == 0)
        printf("%s.\n", fi_reason_info(key->trouble)->sentence);
    else if ((key->abilities & FI_KEY_TAKES_PIN) == 0)
        puts((key->abilities & FI_KEY_HAS_SCREEN) != 0 ? "its PIN is set on its own screen."
                                                       : "it cannot have a PIN.");
    else if ((key->abilities & FI_KEY_HAS_PIN) == 0)
        puts("no PIN is set.");
    else if (is_blocked(key))
        puts("the PIN is blocked, with 0 tries left.");
    else if (key->tries == FI_UNKNOWN)
        puts("a PIN is set; the key does not say how many tries are left.");
    else
        printf("a PIN is set, with %u %s left.\n", key->tries, key->tries == 1 ? "try" : "tries");
    if (key->tries > 0 && key->tries <= FI_PIN_RESERVE)
        puts("If they run out, only a reset helps, which destroys the key's credentials. Do not\n"
             "guess. The right PIN, here or in 'facein test', restores them.");
}

static bool show_keys(struct fi_fault *fault)
{
    struct attached_keys keys;
    bool blocked = false;

    if (!key_inspect(&keys, &(struct fi_credentials){0}, 0, fault))
        return fault->reason == FI_NO_KEY &&
               fi_failf(fault, FI_NO_KEY, "no security key found; plug one in");
    for (size_t i = 0; i < keys.count; i++) {
        describe(&keys.items[i]);
        blocked = blocked || is_blocked(&keys.items[i]);
    }
    fflush(stdout);
    return !blocked || fi_fail(fault, FI_PIN_BLOCKED);
}

static bool set_pin(struct fi_fault *fault)
{
    struct fi_pin chosen;
    const bool ok = key_set_pin(&chosen, fault);

    sodium_memzero(&chosen, sizeof chosen);
    if (ok)
        puts("The new PIN is set. Nothing needs enrolling again.");
    else if (fault->reason == FI_SKIPPED)
        puts("The PIN is as it was.");
    else if (fault->reason == FI_CANNOT_VERIFY)
        fi_failf(fault, FI_CANNOT_VERIFY, "this key takes no PIN from the computer");
    return ok || fault->reason == FI_SKIPPED;
}

int run_pin(const struct cli_call *call)
{
    bool only_show = false;
    const struct cli_argument arguments[] = {
        {"--status", "only show the tries left, and ask nothing", .flag = &only_show},
        {0},
    };
    struct fi_fault fault;

    cli_parse(call, arguments);
    prctl(PR_SET_DUMPABLE, 0);
    const bool ok = show_keys(&fault) && (only_show || set_pin(&fault));
    const int status = cli_status(ok, &fault);
    if (!ok && fault.reason == FI_PIN_BLOCKED)
        puts(WAY_OUT);
    return status;
}
