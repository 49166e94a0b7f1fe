#include "pam_facein/cli/enable/enable.h"

#include <stdio.h>
#include <unistd.h>

#include "common/base/paths.h"
#include "pam_facein/cli/enable/agent_socket.h"
#include "pam_facein/cli/enable/apply.h"
#include "pam_facein/cli/enable/doas_safeguards.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/enable/live_test.h"
#include "pam_facein/cli/enable/route_choice.h"
#include "pam_facein/cli/enable/safeguards.h"
#include "pam_facein/cli/enable/sk_login.h"
#include "pam_facein/cli/enable/state.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/enable/sudo_safeguards.h"
#include "pam_facein/cli/enable/suitability.h"
#include "pam_facein/cli/enable/weakening.h"
#include "pam_facein/cli/enable/web_safeguards.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/doas.h"
#include "pam_facein/cli/machine/expiry.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

#define MODULE_PATH FI_PAM_DIRECTORY "/pam_facein.so"

struct step {
    struct stack_plan plan;
    struct fi_settings settings;
    bool changes;
    bool has_exceptions; /* by sudoers or doas.conf, of which the person has been told */
};

/* The changes that one request needs, given the files as they are. */
struct job {
    const struct enable_request *request;
    struct step steps[FI_SERVICES_MAX];
    struct edits edits;
    struct sshd_settings sshd;
    bool sshd_only;
};

/* The password may have been left out because it never sufficed without pam_u2f. */
static bool key_alone_replaced_u2f(const struct stack_plan *plan)
{
    return plan->no_password && plan->mode.replace_u2f;
}

/*
 * Between the two files, passwords must neither newly work nor be all that fails: so where they
 * were off the stack loses them first, and elsewhere the server first learns to ask for a key.
 */
static bool plan_sshd(struct job *job, struct stack_plan *plan, struct fi_fault *fault)
{
    job->sshd_only = plan->mode.only;
    if (!sshd_settings_read(&job->sshd, fault) || !sshd_suits(&job->sshd, plan->mode.only, fault) ||
        (plan->mode.allow_sk && !sk_login_suits(&job->sshd, fault)))
        return false;
    if (plan->cautious && plan->mode.only && !sshd_was_only())
        return fi_failf(fault, FI_REFUSED,
                        "sshd takes key files again, which may be somebody's way back in; to "
                        "stop that, run 'facein enable sshd%s'",
                        mode_flags(plan->mode).text);
    const bool took_passwords = sshd_took_passwords(&job->sshd);
    plan->no_password = !plan->mode.only && (!took_passwords || key_alone_replaced_u2f(plan));
    return (took_passwords || plan_enable(&job->edits, plan, fault)) &&
           sshd_plan(&job->edits, &job->sshd, plan->mode, fault) &&
           (!took_passwords || plan_enable(&job->edits, plan, fault));
}

static bool choose_mode(struct stack_plan *plan, const struct enable_request *request,
                        struct marks *recorded, struct fi_fault *fault)
{
    const struct fi_service *const service = plan->service;

    if (!service_installed(service))
        return fi_failf(fault, FI_BAD_INPUT, "%s is not installed here; install it first",
                        service->name);
    if (!plan_recorded(recorded, service, fault))
        return false;
    if (service->kind == FI_SERVICE_SSHD && !recorded->present)
        recorded->mode = sshd_drop_in_mode();
    if (request->refresh && !recorded->present)
        return fi_failf(
            fault, FI_BAD_INPUT,
            "%s is not enabled, so its stack may take passwords; run 'facein enable %s%s'",
            service->name, service->name, mode_flags(recorded->mode).text);
    plan->mode = request->refresh ? recorded->mode : request->mode;
    /* Only 'disable' brings pam_u2f back, and only a person brings the password back. */
    plan->mode.replace_u2f = plan->mode.replace_u2f || recorded->mode.replace_u2f;
    plan->mode.only = plan->mode.only || (request->unattended && recorded->mode.only);
    plan->mode.allow_sk = service->kind == FI_SERVICE_SSHD && plan->mode.only &&
                          (plan->mode.allow_sk || (request->unattended && recorded->mode.allow_sk));
    plan->no_password = request->unattended && recorded->no_password;
    plan->refresh = request->refresh;
    plan->routes = request->routes;
    plan->cautious =
        request->unattended && recorded->present && (recorded->mode.only || recorded->no_password);
    return service_suits(plan, recorded, request->force, fault);
}

/* With no live test, nothing may ask more of a key that is the only way in. */
static bool is_safe_untested(const struct step *step, const struct marks *recorded,
                             struct fi_fault *fault)
{
    const struct stack_plan *const plan = &step->plan;
    const char *const name = plan->service->name;
    const bool no_fallback =
        plan->mode.only || plan->u2f_was_needed || key_alone_replaced_u2f(plan);
    const enum fi_route dropped = no_fallback && plan->routes != NULL
                                      ? route_choice_drops(plan->service, &step->settings)
                                      : FI_ROUTE_NONE;

    if (dropped != FI_ROUTE_NONE)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s takes only a key, and doing without the route %s is untested; run "
                        "this without --unattended",
                        name, fi_route_name(dropped));
    if (no_fallback && plan->newly_verifies)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s takes only a key, and asking for its PIN is untested; add --touch, or "
                        "run this without --unattended",
                        name);
    if (no_fallback && plan->starts_otherwise)
        return fi_failf(fault, FI_BAD_INPUT,
                        "%s takes only a key, and changing --empty-enter is untested; run this "
                        "without --unattended",
                        name);
    return !plan->u2f_was_needed || recorded->mode.only || recorded->no_password ||
           fi_failf(fault, FI_BAD_INPUT,
                    "replacing pam_u2f would leave %s no fallback; run this without --unattended",
                    name);
}

/* A refresh changes no setting, so a mistake in one must not leave its block stale. */
static bool check_settings(struct step *step, struct fi_fault *fault)
{
    const struct stack_plan *const plan = &step->plan;
    const enum fi_service_kind kind = plan->service->kind;

    return plan->refresh ||
           (service_settings(&step->settings, plan->service, plan->arguments, fault) &&
            ((kind != FI_SERVICE_SSHD && plan->routes == NULL && !plan->mode.only) ||
             routes_check(plan->service, &step->settings, fault)));
}

static bool plan_step(struct job *job, struct step *step, struct fi_fault *fault)
{
    const struct enable_request *const request = job->request;
    struct stack_plan *const plan = &step->plan;
    const enum fi_service_kind kind = plan->service->kind;
    const size_t before = job->edits.count;
    struct marks recorded = {0};

    if (!choose_mode(plan, request, &recorded, fault) ||
        !(kind == FI_SERVICE_SSHD && !request->stacks_alone
              ? plan_sshd(job, plan, fault)
              : plan_enable(&job->edits, plan, fault)) ||
        (kind == FI_SERVICE_SUDO && !request->refresh &&
         !sudoers_plan(&job->edits, !request->keep_sudo_cache, fault)) ||
        !check_settings(step, fault))
        return false;
    step->settings.admits_sk = plan->mode.allow_sk;
    step->changes = job->edits.count > before;
    if (step->changes && !web_safeguards_check(plan, &step->settings, &job->edits, request, fault))
        return false;
    return !request->unattended || is_safe_untested(step, &recorded, fault);
}

static bool plan_job(struct job *job, const struct enable_request *request, struct fi_fault *fault)
{
    *job = (struct job){.request = request};
    if (!agent_socket_plan(&job->edits, request->services, request->count, fault))
        return false;
    for (size_t i = 0; i < request->count; i++) {
        job->steps[i].plan.service = request->services[i];
        if (!plan_step(job, &job->steps[i], fault))
            return false;
    }
    return true;
}

static const char *what_admits(const struct step *step)
{
    const struct stack_plan *const plan = &step->plan;

    if (plan->mode.only && step->has_exceptions)
        return "its stack takes no password, but see the warnings";
    if (plan->service->kind == FI_SERVICE_SSHD && !plan->mode.only)
        return plan->no_password || plan->u2f_was_needed
                   ? "SSH key files work as before, and password login stays off"
                   : "the password and SSH key files work as before";
    if (plan->mode.only || plan->u2f_was_needed)
        return plan->admits_otherwise
                   ? "no password admits, but other rules of its stack still can without the key"
                   : "nothing else admits";
    return weakening_restores_password(plan) ? "the password comes back as a fallback"
                                             : "the password remains as a fallback";
}

static void describe(const struct enable_request *request, const struct step *step)
{
    const struct stack_plan *const plan = &step->plan;
    const bool touch = !step->settings.verification_required;
    const bool by_phone = route_is_in_use(plan->service, &step->settings, FI_ROUTE_WEB);

    if (by_phone && routes_in_use(plan->service, &step->settings).order[1] == FI_ROUTE_NONE)
        printf("%s: a phone admits, with its unlock; %s.\n", plan->service->name,
               what_admits(step));
    else
        printf("%s: a key admits, with %s%s; %s.\n", plan->service->name,
               touch ? "a touch alone" : "its PIN or fingerprint and a touch",
               by_phone ? ", and so does a phone" : "", what_admits(step));
    service_print_usage(plan, &step->settings);
    route_choice_describe(plan, &step->settings);
    if (plan->mode.allow_sk)
        sk_login_describe(&step->settings);
    if (plan->service->kind == FI_SERVICE_SUDO &&
        (request->keep_sudo_cache || !step->has_exceptions))
        puts(request->keep_sudo_cache
                 ? "  sudo keeps its cache: for a while after a touch, any process on that\n"
                   "  terminal can use sudo without one."
                 : "  sudo will ask every time (timestamp_timeout=0), since any process on the\n"
                   "  same terminal could reuse its ticket; --keep-sudo-cache leaves that on.");
    if (plan->service->kind == FI_SERVICE_SSHD && !plan->mode.only && !plan->no_password)
        puts("  If you later turn PasswordAuthentication off, run 'facein enable --refresh':\n"
             "  until then, keyboard-interactive login would still take the password.");
    if (plan->u2f_stays)
        puts("  Its stack also runs pam_u2f, which --replace-u2f would take out.");
    if (plan->service->advice != NULL)
        printf("  %s\n", plan->service->advice);
}

/* Before a service is described, its program's own rules are known. */
static bool report_exceptions(const struct job *job, const struct step *step, struct people *people)
{
    const struct fi_service *const service = step->plan.service;
    const bool keep_cache = job->request->keep_sudo_cache;

    if (service->kind != FI_SERVICE_SUDO)
        return service_is_doas(service) && doas_report_dangers(people, keep_cache);
    people_count_keys_for(people, service, &step->settings);
    return sudo_report_dangers(people, keep_cache);
}

static bool is_safe(const struct job *job, struct people *people, struct fi_fault *fault)
{
    const struct enable_request *const request = job->request;
    size_t dangers = 0;

    expiry_report(people, &job->steps[0].settings);
    for (size_t i = 0; i < request->count; i++) {
        const struct step *const step = &job->steps[i];

        if (!step->changes)
            continue;
        weakening_report(&step->plan, &step->settings, request->keep_sudo_cache);
        people_count_keys_for(people, step->plan.service, &step->settings);
        dangers += agent_socket_report(step->plan.service, &step->settings) && step->plan.mode.only;
        dangers += step->has_exceptions && step->plan.mode.only;
        dangers +=
            safeguards_report(&step->plan, &step->settings, people, &job->sshd, request->way_back);
    }
    return dangers == 0 || request->force ||
           fi_failf(fault, FI_REFUSED,
                    "nothing was changed; mend the above, or run enable with --force");
}

static bool is_agreed(const struct enable_request *request, struct fi_fault *fault)
{
    if (request->yes)
        return true;
    if (!terminal_present())
        return fi_failf(fault, FI_CONVERSATION_FAILED,
                        "there is no terminal to ask on, so nothing was changed; add --yes");
    return terminal_confirm("Make these changes?", false) ||
           fi_failf(fault, FI_CANCELLED, "nothing was changed");
}

static bool is_approved(struct job *job, struct fi_fault *fault)
{
    const struct enable_request *const request = job->request;
    struct people people = {0};

    edits_show(&job->edits, !request->brief);
    sudoers_suppose(&job->edits);
    bool ok = people_load(&people, &job->steps[0].settings, fault);
    for (size_t i = 0; ok && i < request->count; i++) {
        struct step *const step = &job->steps[i];

        if (!step->changes)
            continue;
        step->has_exceptions = report_exceptions(job, step, &people);
        describe(request, step);
    }
    ok = ok && is_safe(job, &people, fault) && (request->dry_run || is_agreed(request, fault));
    for (size_t i = 0; ok && !request->dry_run && i < request->count; i++) {
        const struct step *const step = &job->steps[i];

        if (!step->changes)
            continue;
        people_count_keys_for(&people, step->plan.service, &step->settings);
        const struct rehearsal rehearsal = {.plan = &step->plan,
                                            .edits = &job->edits,
                                            .settings = &step->settings,
                                            .force = request->force,
                                            .keep_cache = request->keep_sudo_cache,
                                            .key_tested = request->tested};
        ok = live_test(&rehearsal, request->user, &people, fault);
    }
    sudo_suppose(NULL);
    people_free(&people);
    return ok;
}

static void record(const struct enable_request *request, const struct step *step)
{
    const struct stack_plan *const plan = &step->plan;

    cli_audit("enable",
              (const char *const[]){
                  "service", plan->service->name, "only", plan->mode.only ? "yes" : "no",
                  "arguments", plan->arguments, "allow_sk", plan->mode.allow_sk ? "yes" : "no",
                  request->way_back != NULL ? "way_back" : NULL, request->way_back, NULL});
    if (request->unattended && !request->refresh)
        agent_socket_report(plan->service, &step->settings);
    if (!request->unattended)
        printf("Enabled %s. To undo: facein disable %s\n", plan->service->name,
               plan->service->name);
    if (plan->service->kind == FI_SERVICE_SUDO && request->unattended &&
        !request->keep_sudo_cache && !request->refresh)
        sudo_report_cache();
}

/* The lock is not held while a person is asked, so the plan is made afresh under it. */
static bool commit(const struct job *shown, bool *changed, struct fi_fault *fault)
{
    const struct enable_request *const request = shown->request;
    struct fi_locked_directory lock;
    struct job job = {0};

    bool ok = edits_lock(&lock, fault) && plan_job(&job, request, fault);
    if (ok && !request->unattended && job.edits.count > 0 &&
        !edits_equal(&job.edits, &shown->edits))
        ok = fi_failf(fault, FI_REFUSED, "the files changed meanwhile; run the command again");
    ok = ok && apply_enabling(&job.edits, job.sshd_only, fault);
    fi_directory_unlock(&lock);
    *changed = ok && job.edits.count > 0;
    for (size_t i = 0; ok && i < request->count; i++) {
        if (job.steps[i].changes)
            record(request, &job.steps[i]);
    }
    edits_free(&job.edits);
    return ok;
}

bool services_enable(const struct enable_request *request, bool *changed, struct fi_fault *fault)
{
    struct job job = {0};

    bool ok = account_require_root("enable", fault) &&
              (access(MODULE_PATH, R_OK) == 0 ||
               fi_failf(fault, FI_FILE_UNREADABLE, "%s is missing; install FaceIn", MODULE_PATH)) &&
              plan_job(&job, request, fault);
    *changed = ok && job.edits.count > 0;
    for (size_t i = 0; *changed && request->unattended && i < request->count; i++) {
        if (job.steps[i].changes)
            weakening_report(&job.steps[i].plan, &job.steps[i].settings, request->keep_sudo_cache);
    }
    if (*changed) {
        if (!request->unattended)
            ok = is_approved(&job, fault);
        else if (request->dry_run)
            edits_show(&job.edits, !request->brief);
        ok = ok && (request->dry_run || commit(&job, changed, fault));
    }
    *changed = *changed && ok;
    edits_free(&job.edits);
    return ok;
}
