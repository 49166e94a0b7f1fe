/*
 * The runs without the key come first. They cost the person nothing, and show whom the program
 * authenticates and whether the next prompt will be FaceIn's. Then one run takes the one touch.
 */
#include "pam_facein/cli/enable/rehearsal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "pam_facein/cli/enable/trial.h"
#include "pam_facein/cli/machine/enrol_advice.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/machine/sudo_programs.h"
#include "pam_facein/cli/stack/stack.h"
#include "pam_facein/cli/ui/command.h"

#define USER "USER"
#define NO_COMMAND "/bin/true"

/* One way of starting a program. A service's first is the one that gets the key. */
struct form {
    const char *stack;
    const char *name;
    const char *arguments[TRIAL_ARGUMENTS_MAX];
    bool is_login;
    bool may_remember;
};

static const struct form forms[] = {
    {"sudo", "sudo", {"sudo", "-u", "root", NO_COMMAND}, .may_remember = true},
    {"sudo-i", "sudo -i", {"sudo", "-u", "root", "-i", NO_COMMAND}, .may_remember = true},
    {"doas", "doas", {"doas", NO_COMMAND}, .may_remember = true},
    {"su", "su", {"su", "-s", NO_COMMAND, "-c", "exit", USER}, .may_remember = false},
    {"su-l", "su -l", {"su", "-l", "-s", NO_COMMAND, "-c", "exit", USER}, .may_remember = false},
    {"login", "login", {"login", USER}, .is_login = true},
};

struct play {
    const struct rehearsal *rehearsal;
    const struct account *account;
    struct fi_fault obstacle; /* why the key cannot be tried with the real program; or "" */
    bool staged;              /* some trial has run */
    bool amiss;
};

static const struct form *form_for(const char *stack)
{
    for (size_t i = 0; i < FI_COUNT(forms); i++) {
        if (strcmp(forms[i].stack, stack) == 0)
            return &forms[i];
    }
    return NULL;
}

static struct trial trial_of(const struct play *play, const struct form *form)
{
    const struct rehearsal *const rehearsal = play->rehearsal;
    struct trial trial = {.plan = rehearsal->plan,
                          .edits = rehearsal->edits,
                          .settings = rehearsal->settings,
                          .account = play->account,
                          .name = form->name,
                          .is_login = form->is_login};

    for (size_t i = 0; form->arguments[i] != NULL; i++)
        trial.arguments[i] =
            strcmp(form->arguments[i], USER) == 0 ? play->account->name : form->arguments[i];
    return trial;
}

static bool can_begin(struct play *play, const struct form *form)
{
    const struct stack_plan *const plan = play->rehearsal->plan;
    const struct fi_routes routes = routes_in_use(plan->service, play->rehearsal->settings);
    const char *why = NULL;

    if (form == NULL)
        why = "it cannot be run on its own";
    else if (play->account->uid == 0 && !form->is_login)
        why = "it asks nothing of root";
    else if (plan->u2f_stays)
        why = "pam_u2f would want a touch of its own";
    for (const enum fi_route *route = routes.order; why == NULL && *route != FI_ROUTE_NONE; route++)
        why = route_traits(*route)->unrehearsed;
    return why == NULL || fi_failf(&play->obstacle, FI_SKIPPED, "%s", why);
}

static bool is_own_stack(const struct fi_service *service, const char *name)
{
    for (const char *const *own = service->stacks; *own != NULL; own++) {
        if (strcmp(*own, name) == 0)
            return true;
    }
    return false;
}

/* Whether the program goes straight to FaceIn, for an account that has a key. */
static bool report_path(const struct trial *trial, const struct sighting *seen)
{
    const char *const name = trial->name;
    const struct fi_shown who = fi_shown(trial->account->name);

    if (seen->service.text[0] != '\0' && !is_own_stack(trial->plan->service, seen->service.text))
        cli_warn("in the rehearsal, %s ran the PAM service \"%s\", which this command does not "
                 "change",
                 name, seen->service.text);
    else if (seen->prompted_before)
        cli_warn("in the rehearsal, %s asked %s for something other than the key first: %s", name,
                 who.text, seen->last_words.text);
    else if (!seen->reached_module && !seen->admitted)
        cli_warn("in the rehearsal, %s never asked %s for a key: %s", name, who.text,
                 seen->hung ? "it hung" : seen->last_words.text);
    else if (seen->reached_module && seen->reason == FI_UNENROLLED)
        cli_warn("in the rehearsal, %s asked %s for the key of %s, who has none; %s", name,
                 who.text, seen->user.text, enrol_advice(seen->user.text).text);
    else
        return seen->reached_module;
    return false;
}

static bool password_admits(struct trial trial)
{
    struct sighting seen;
    struct fi_fault ignored;

    trial.offer = OFFER_PASSWORD;
    trial.only_to_module = trial.twice = false;
    return trial_run(&trial, &seen, &ignored) && seen.admitted;
}

/* A password that a directory keeps has no stand-in, so to be asked for one is enough. */
static bool report_other_ways(const struct trial *trial, const struct sighting *seen)
{
    const struct fi_shown who = fi_shown(trial->account->name);
    const bool prompted = seen->prompted_before || seen->prompted_after;

    if (seen->admitted)
        cli_warn("in the rehearsal, %s admitted %s with no key%s", trial->name, who.text,
                 prompted ? ", on an empty answer" : " or password");
    else if (!trial->plan->mode.only || (!prompted && !seen->hung))
        return false;
    else if (!prompted)
        cli_warn("in the rehearsal, %s with no key neither admitted nor refused", trial->name);
    else if (password_admits(*trial))
        cli_warn("in the rehearsal, %s admitted %s with the password", trial->name, who.text);
    else
        cli_warn("in the rehearsal, %s with no key asked for something else, which may admit: %s",
                 trial->name, seen->last_words.text);
    return true;
}

/* Once one trial has run, another that cannot leaves open what could have been found out. */
static bool run(struct play *play, const struct trial *trial, struct sighting *seen)
{
    const bool ran = trial_run(trial, seen, &play->obstacle);

    if (!ran && play->staged) {
        cli_warn("cannot rehearse %s: %s", trial->name, play->obstacle.message);
        play->amiss = true;
    }
    play->staged = play->staged || ran;
    return ran;
}

/* Returns whether the key can be tried this way. */
static bool try_without_key(struct play *play, struct trial trial, struct sighting *seen)
{
    trial.offer = OFFER_NOTHING;
    trial.only_to_module = !trial.plan->mode.only;
    if (!run(play, &trial, seen))
        return false;
    const bool straight = report_path(&trial, seen);
    if (report_other_ways(&trial, seen) || !straight)
        play->amiss = true;
    return straight;
}

/* Where a stack has no file, as sudo-i on Arch, the program uses its first. */
static bool has_file(const struct rehearsal *rehearsal, const char *stack)
{
    struct fi_path path = fi_path_in(STACK_DIRECTORY, stack);
    return edits_find(rehearsal->edits, path.text) != NULL || stack_locate(&path, stack);
}

/* Where sudo and sudo-rs are both installed, either can be run. */
static void try_other_forms(struct play *play)
{
    const struct fi_service *const service = play->rehearsal->plan->service;
    struct sudo_program programs[SUDO_PROGRAMS_MAX];
    const size_t count = service->kind == FI_SERVICE_SUDO ? sudo_programs_find(programs) : 0;
    struct sighting seen;

    for (size_t i = 0; service->stacks[i] != NULL && !play->amiss; i++) {
        const struct form *const form = form_for(service->stacks[i]);

        if (form == NULL || !has_file(play->rehearsal, form->stack))
            continue;
        struct trial trial = trial_of(play, form);
        if (i > 0 && count < 2)
            try_without_key(play, trial, &seen);
        for (size_t p = 0; count >= 2 && p < count; p++) {
            trial.arguments[0] = programs[p].name;
            try_without_key(play, trial, &seen);
        }
    }
}

/* The module asks an agent with the rights of whoever runs the program. */
static bool can_reach_agent(struct play *play)
{
    struct stat status;

    account_adopt_agent();
    const char *const path = getenv("SSH_AUTH_SOCK");
    return path == NULL || getenv("SSH_CONNECTION") == NULL || stat(path, &status) != 0 ||
           status.st_uid == play->account->uid ||
           fi_failf(&play->obstacle, FI_SKIPPED, "this session's agent is another account's");
}

static bool may_go_on(const struct play *play)
{
    return !play->amiss || !play->rehearsal->plan->mode.only || play->rehearsal->force;
}

/* A program that refuses the right password as well is no worse off for the change. */
static bool judge_refusal(const struct play *play, const struct trial *trial,
                          const struct sighting *seen)
{
    cli_warn("in the rehearsal the key passed, but %s then %s %s: %s", trial->name,
             seen->prompted_after ? "asked more of" : "refused", fi_shown(play->account->name).text,
             seen->hung ? "it hung" : seen->last_words.text);
    if (play->rehearsal->force)
        return true;
    return !trial->plan->mode.only && !trial->plan->u2f_was_needed &&
           (seen->prompted_after || !password_admits(*trial));
}

static bool judge_key(struct play *play, const struct trial *trial, const struct sighting *seen)
{
    if (!seen->admitted)
        return judge_refusal(play, trial, seen);
    if (seen->admitted_again) {
        cli_warn("in the rehearsal, %s remembered the touch, and a second run needed no key",
                 trial->name);
        play->amiss = true;
    }
    if (!play->amiss)
        printf("The real %s admitted with the key%s.\n", trial->name,
               trial->plan->mode.only && !play->rehearsal->keep_cache ? ", and not without it"
                                                                      : "");
    if (trial->plan->service->kind == FI_SERVICE_LOGIN && !trial->is_login)
        puts("Not rehearsed: su to another account, such as root, which asks for that account's "
             "key.");
    return may_go_on(play);
}

static struct rehearsal_result try_with_key(struct play *play, const struct form *form,
                                            const char *owner)
{
    struct rehearsal_result result = {.end = REHEARSAL_KEY_UNTRIED};
    struct trial trial = trial_of(play, form);
    struct sighting seen;

    trial.offer = OFFER_KEY;
    trial.twice = form->may_remember && !play->rehearsal->keep_cache;
    printf("Testing %s with the key of %s.\n", trial.name, owner);
    if (!run(play, &trial, &seen))
        return may_go_on(play) ? result : (struct rehearsal_result){.end = REHEARSAL_REFUSED};
    result.end = REHEARSAL_KEY_TRIED;
    result.outcome = fi_reason_info(seen.reason)->outcome;
    result.key_was_roots = strcmp(owner, "root") == 0;
    if (result.outcome == FI_OUTCOME_VERIFIED && !judge_key(play, &trial, &seen))
        result.end = REHEARSAL_REFUSED;
    /* While the password remains, root's key need not be at hand. */
    if (result.outcome == FI_OUTCOME_UNAVAILABLE && !trial.plan->mode.only &&
        strcmp(owner, fi_shown(play->account->name).text) != 0) {
        cli_warn("warning: %s asks for the key of %s, which did not answer", trial.name, owner);
        result.end = REHEARSAL_KEY_UNTRIED;
    }
    return result;
}

struct rehearsal_result rehearse(const struct rehearsal *rehearsal, const struct account *account)
{
    const struct fi_service *const service = rehearsal->plan->service;
    const struct form *const form = form_for(service->stacks[0]);
    struct rehearsal_result result = {.end = REHEARSAL_KEY_UNTRIED};
    struct play play = {.rehearsal = rehearsal, .account = account};
    struct sighting seen;

    const bool straight =
        can_begin(&play, form) && try_without_key(&play, trial_of(&play, form), &seen);
    if (straight)
        try_other_forms(&play);
    if (!may_go_on(&play))
        return (struct rehearsal_result){.end = REHEARSAL_REFUSED};
    if (!straight && play.obstacle.message[0] == '\0')
        fi_failf(&play.obstacle, FI_SKIPPED, "it will not ask for this key until that is mended");
    if (straight && !rehearsal->key_tested && can_reach_agent(&play))
        result = try_with_key(&play, form, seen.user.text);
    if (play.obstacle.message[0] != '\0' && (form != NULL || !rehearsal->key_tested))
        printf("Not rehearsed: %s itself and the rest of its stack (%s).\n", service->name,
               play.obstacle.message);
    return result;
}
