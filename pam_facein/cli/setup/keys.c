/* Setting up: the first key, its PIN, a backup, and a test of each. */
#include <sodium.h>
#include <stdio.h>

#include "common/base/escape.h"
#include "common/registry/registry.h"
#include "common/system/process.h"
#include "pam_facein/cli/keys/enroll.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/keys/pin_memory.h"
#include "pam_facein/cli/machine/user_keys.h"
#include "pam_facein/cli/setup/setup.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

#define CAN_VERIFY (FI_KEY_HAS_PIN | FI_KEY_HAS_FINGERPRINT)

struct key_step {
    struct setup *setup;
    struct fi_credentials usable; /* the user's, on the local route */
    struct attached_keys attached;
    struct fi_credentials passed; /* enrolled or tested in this run */
};

static bool load_usable(struct key_step *step, struct fi_fault *fault)
{
    const struct setup *const setup = step->setup;
    struct fi_damage damage = {.report = cli_report_damage};
    struct fi_credentials all = {0};
    struct fi_directory registry;

    fi_credentials_free(&step->usable);
    const bool ok =
        fi_directory_open(&registry, setup->machine->settings.registry, FI_ABSENT_IS_CREATED,
                          fault) &&
        user_keys_load(&all, &setup->machine->settings, setup->account.name, &damage, fault) &&
        fi_credentials_select(&step->usable, &all, FI_ROUTE_LOCAL, fault);
    fi_directory_close(&registry);
    fi_credentials_free(&all);
    return ok;
}

/* Fails unless some key answers. */
static bool look(struct key_step *step, struct fi_fault *fault)
{
    if (!load_usable(step, fault) || !key_inspect(&step->attached, &step->usable, 0, fault))
        return false;
    for (size_t i = 0; i < step->attached.count; i++) {
        if ((step->attached.items[i].abilities & FI_KEY_ANSWERED) != 0)
            return true;
    }
    return fi_fail(fault, step->attached.count > 0 ? step->attached.items[0].trouble : FI_NO_KEY);
}

static bool press_enter(const char *request, struct fi_fault *fault)
{
    char reply[8];
    return terminal_read(request, true, reply, sizeof reply, fault);
}

/* Tells what went wrong, and asks whether to try again. */
static bool again(struct fi_fault *fault)
{
    if (fault->reason == FI_CANCELLED)
        return false;
    cli_warn("%s", fault->reason == FI_NO_KEY ? "no security key found" : fault->message);
    if (terminal_confirm("Try again?", true))
        return true;
    return fi_failf(fault, FI_CANCELLED, "set-up stopped");
}

/* An attached key that holds one of the user's credentials and has not been tested, or NULL. */
static const struct attached_key *untested_key(const struct key_step *step)
{
    for (size_t i = 0; i < step->attached.count; i++) {
        const struct attached_key *const key = &step->attached.items[i];
        if (key->credential != NULL && (key->abilities & FI_KEY_ANSWERED) != 0 &&
            fi_credentials_find(&step->passed, &key->credential->id) == NULL)
            return key;
    }
    return NULL;
}

/* An attached key that only a login can identify, or NULL. */
static const struct attached_key *unsure_key(const struct key_step *step)
{
    for (size_t i = 0; i < step->attached.count; i++) {
        const struct attached_key *const key = &step->attached.items[i];
        if (key->verdict == FI_CANNOT_TELL && key->credential == NULL &&
            (key->abilities & FI_KEY_ANSWERED) != 0)
            return key;
    }
    return NULL;
}

static bool test_key(struct key_step *step, const struct attached_key *key, struct fi_fault *fault)
{
    struct setup *const setup = step->setup;
    struct fi_credentials choice = step->usable;
    struct fi_settings settings = setup->machine->settings;
    struct key_round round = {setup->account.name, "a test login", &choice, &settings,
                              FI_PURPOSE_LOGIN,    FI_ROUTE_LOCAL, NULL,    0};

    if (key->credential != NULL)
        choice = (struct fi_credentials){&choice.items[key->credential - choice.items], 1};
    settings.verification_required = (key->abilities & CAN_VERIFY) != 0;
    if (!key_prove(&round, fault))
        return false;
    if (fi_credentials_find(&step->passed, &round.used->id) != NULL)
        return fi_fail(fault, FI_ALREADY_ENROLLED);
    printf("Key \"%s\" works.\n", fi_shown(round.used->label).text);
    setup->can_verify = settings.verification_required && (setup->can_verify || !setup->tested);
    setup->tested = true;
    return fi_credentials_add(&step->passed, round.used, fault);
}

static bool offer_pin(struct key_step *step, struct fi_fault *fault)
{
    const struct attached_key *const key = untested_key(step);
    struct fi_pin chosen;

    if (step->attached.count > 1 ||
        (key->abilities & (CAN_VERIFY | FI_KEY_TAKES_PIN)) != FI_KEY_TAKES_PIN ||
        !terminal_confirm(KEY_PIN_OFFER, true))
        return true;
    const bool set = key_set_pin(&chosen, fault);
    if (set)
        pin_memory_keep(step->setup->account.name, key->credential, &chosen);
    sodium_memzero(&chosen, sizeof chosen);
    return set && look(step, fault);
}

static bool enrol(struct key_step *step, const char *label, struct fi_fault *fault)
{
    const struct setup *const setup = step->setup;
    struct enrolment enrolment = {.user = setup->account.name, .label = label};
    struct fi_credentials all = {0};

    const bool ok = fi_registry_load(&all, setup->machine->settings.registry, enrolment.user,
                                     &(struct fi_damage){0}, fault);
    if (fi_credentials_labelled(&all, label) != NULL)
        enrolment.label = NULL;
    fi_credentials_free(&all);
    return ok && enroll_key(&enrolment, fault) && look(step, fault);
}

/* Takes one more attached key through whatever it still needs: PIN, enrolment, test. */
static bool take_key(struct key_step *step, const char *label, struct fi_fault *fault)
{
    if (!look(step, fault))
        return false;
    if (untested_key(step) == NULL) {
        if (!enrol(step, label, fault) &&
            (fault->reason != FI_ALREADY_ENROLLED || unsure_key(step) == NULL))
            return false;
    } else {
        printf("This key is already enrolled, as \"%s\".\n",
               fi_shown(untested_key(step)->credential->label).text);
        if (!offer_pin(step, fault))
            return false;
    }
    const struct attached_key *const key =
        untested_key(step) != NULL ? untested_key(step) : unsure_key(step);
    return key != NULL ? test_key(step, key, fault) : fi_fail(fault, FI_KEY_UNPLUGGED);
}

static bool take_key_patiently(struct key_step *step, const char *label, struct fi_fault *fault)
{
    while (!take_key(step, label, fault)) {
        if (!again(fault))
            return false;
    }
    return true;
}

static void offer_backup(struct key_step *step)
{
    const bool has_backup = step->usable.count > 1;
    struct fi_fault fault;

    puts("\n2. A backup key");
    if (has_backup)
        printf("%s has %zu keys enrolled.\n", fi_shown(step->setup->account.name).text,
               step->usable.count);
    if (terminal_confirm(has_backup
                             ? "Test another one?"
                             : "A second key gets you in if you lose the first. Add one now?",
                         !has_backup) &&
        press_enter("Swap your key for the other one, then press Enter. ", &fault) &&
        take_key_patiently(step, "backup", &fault))
        return;
    if (!has_backup)
        puts("You can add one later: sudo facein enroll --label backup");
}

/* Over SSH the key is at the far end, where 'facein enable' reaches it for a test of its own. */
static bool use_distant_keys(struct key_step *step, struct fi_fault *fault)
{
    const struct fi_shown user = fi_shown(step->setup->account.name);

    if (step->usable.count == 0)
        return fi_failf(fault, FI_NO_KEY,
                        "no key is attached to this machine, which you reach over SSH. Run 'facein "
                        "keygen' where the key is, give its line to 'sudo facein add %s' here, and "
                        "come back with 'facein ssh'",
                        user.text);
    printf("No key is attached here, so the one that %s has enrolled will be tested over SSH.\n",
           user.text);
    step->setup->can_verify = true;
    return true;
}

static bool run_steps(struct key_step *step, struct fi_fault *fault)
{
    puts("\n1. Your key");
    const bool absent = !look(step, fault) && fault->reason == FI_NO_KEY;
    if (absent && fi_session_is_remote())
        return use_distant_keys(step, fault);
    if ((absent && !press_enter("Plug in your security key, then press Enter. ", fault)) ||
        !take_key_patiently(step, "main", fault))
        return false;
    offer_backup(step);
    return true;
}

bool setup_keys(struct setup *setup, struct fi_fault *fault)
{
    struct key_step step = {.setup = setup};
    const bool ok = run_steps(&step, fault);

    setup->keys = step.usable.count;
    setup->keys_tested = step.passed.count;
    fi_credentials_free(&step.usable);
    fi_credentials_free(&step.passed);
    return ok;
}
