/* Taking FaceIn out again. It needs no key, registry, configuration or working stack. */
#include <stdio.h>

#include "common/base/escape.h"
#include "pam_facein/cli/enable/agent_socket.h"
#include "pam_facein/cli/enable/apply.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/enable/enable.h"
#include "pam_facein/cli/enable/forgotten.h"
#include "pam_facein/cli/enable/host_record.h"
#include "pam_facein/cli/enable/sk_login.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/machine/audit.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/stack/plan.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/ui/terminal.h"

struct job {
    const struct disable_request *request;
    struct edits edits;
    bool affected[FI_SERVICES_MAX];
    bool reopens; /* some service goes from the key alone back to the password */
    size_t stranded;
    size_t skipped;
};

/* Where passwords were off, the drop-in goes before the stack takes them again. */
static bool plan_service(struct edits *edits, const struct fi_service *service,
                         struct fi_fault *fault)
{
    const bool is_sshd = service->kind == FI_SERVICE_SSHD;
    const struct service_mode none = {0};
    const bool drop_in_first = is_sshd && sshd_had_passwords_off();

    return (!drop_in_first || sshd_plan(edits, NULL, none, fault)) &&
           plan_disable(edits, service, fault) &&
           (!is_sshd || drop_in_first || sshd_plan(edits, NULL, none, fault)) &&
           (service->kind != FI_SERVICE_SUDO || sudoers_plan(edits, false, fault));
}

static bool note_stranded(void *context, const char *user, struct fi_fault *fault)
{
    struct job *const job = context;
    char services[256] = "";
    struct fi_settings defaults;
    struct person person;

    fi_settings_default(&defaults);
    if (!person_load(&person, user, &defaults, fault))
        return false;
    for (size_t i = 0; i < job->request->count; i++) {
        if (job->affected[i] && person_uses(&person, job->request->services[i]))
            fi_append(services, sizeof services, "%s%s", services[0] != '\0' ? ", " : "",
                      job->request->services[i]->name);
    }
    if (services[0] != '\0') {
        cli_warn("%s has no password and would lose %s; run 'passwd %s' as root first",
                 fi_shown(user).text, services, fi_shown(user).text);
        job->stranded++;
    }
    return true;
}

static bool plan_one(struct job *job, size_t index, struct fi_fault *fault)
{
    const struct fi_service *const service = job->request->services[index];
    const size_t before = job->edits.count;
    struct marks recorded;

    if (!plan_recorded(&recorded, service, fault) || !plan_service(&job->edits, service, fault)) {
        edits_cut(&job->edits, before);
        return false;
    }
    job->affected[index] = job->edits.count > before;
    job->reopens = job->reopens || recorded.mode.only;
    return true;
}

static bool ends_sk_logins(const struct job *job)
{
    return edits_find(&job->edits, SSHD_DROP_IN) != NULL && sshd_was_open_to_sk();
}

/* Under --force, one damaged file does not keep the other services from coming back. */
static bool plan_job(struct job *job, const struct disable_request *request, bool report,
                     struct fi_fault *fault)
{
    *job = (struct job){.request = request};
    if (!agent_socket_plan_removal(&job->edits, request->services, request->count, fault))
        return false;
    for (size_t i = 0; i < request->count; i++) {
        if (plan_one(job, i, fault))
            continue;
        if (!request->force)
            return false;
        if (report)
            cli_warn("%s", fault->message);
        job->skipped++;
    }
    /* A stack that is still enabled may need the record of host keys, so that goes last. */
    if (job->skipped == 0 && agent_socket_is_left(request->services, request->count) &&
        !host_record_plan_removal(&job->edits, fault))
        return false;
    if (request->force || job->edits.count == 0)
        return true;
    if (ends_sk_logins(job) && sk_login_report_stranded() > 0)
        return fi_failf(fault, FI_REFUSED, "nothing was changed; mend the above, or add --force");
    return forgotten_each(note_stranded, job, fault) &&
           (job->stranded == 0 ||
            fi_failf(fault, FI_REFUSED, "nothing was changed; set the password, or add --force"));
}

static bool is_roots_alone(const char *path, struct fi_fault *fault)
{
    struct fi_directory directory;
    const bool ok = fi_directory_open(&directory, path, FI_ABSENT_IS_EMPTY, fault);

    fi_directory_close(&directory);
    return ok;
}

/* What makes FaceIn's directory unfit for a lock also makes the module deny everyone. */
static bool take_lock(struct fi_locked_directory *lock, bool force, struct fi_fault *fault)
{
    struct fi_fault above;

    if (edits_lock(lock, fault))
        return true;
    if (!force && is_roots_alone("/etc", &above))
        return false;
    cli_warn("warning: going on without a lock: %s", fault->message);
    return true;
}

static bool commit(const struct disable_request *request, struct fi_fault *fault)
{
    struct fi_locked_directory lock;
    struct job job = {0};

    const bool ok = take_lock(&lock, request->force, fault) &&
                    plan_job(&job, request, false, fault) && apply_disabling(&job.edits, fault);
    fi_directory_unlock(&lock);
    for (size_t i = 0; ok && i < request->count; i++) {
        if (job.affected[i]) {
            cli_audit("disable",
                      (const char *const[]){"service", request->services[i]->name, NULL});
            printf("Disabled %s.\n", request->services[i]->name);
        }
    }
    edits_free(&job.edits);
    return ok;
}

static void warn_of_foreign_line(const struct fi_service *service)
{
    struct stack stack = {0};
    struct fi_fault ignored;
    const struct stack_rule *const rule =
        service_installed(service) && stack_load(&stack, service->stacks[0], &ignored)
            ? stack_find(&stack, RULE_FACEIN)
            : NULL;

    if (rule != NULL)
        cli_warn("warning: %s still runs pam_facein.so from %s:%zu, which 'facein enable' did not "
                 "write for it; remove that line, with pam-auth-update if it came from there",
                 service->name, fi_shown(stack.files[rule->file].text).text, rule->line);
    stack_free(&stack);
}

static void warn_of_loose_directory(void)
{
    struct fi_fault fault;

    if (!is_roots_alone(STACK_DIRECTORY, &fault))
        cli_warn("warning: others than root can change the PAM stacks: %s", fault.message);
}

bool services_disable(const struct disable_request *request, bool *changed, struct fi_fault *fault)
{
    struct job job = {0};

    edits_begin_recovery();
    warn_of_loose_directory();
    bool ok = account_require_root("disable", fault) && plan_job(&job, request, true, fault);
    *changed = ok && job.edits.count > 0;
    if (*changed && ends_sk_logins(&job))
        sk_login_report_end();
    if (*changed && request->dry_run) {
        edits_show(&job.edits, true);
    } else if (*changed) {
        if (job.reopens && !request->yes && terminal_present() &&
            !terminal_confirm("Passwords would admit again where only a key does. Go on?", true))
            ok = fi_failf(fault, FI_CANCELLED, "nothing was changed");
        *changed = ok = ok && commit(request, fault);
    }
    if (ok && job.skipped > 0)
        ok = fi_failf(fault, FI_REFUSED,
                      "what is named above is still enabled; mend it, and run this again");
    for (size_t i = 0; ok && !request->dry_run && i < request->count; i++)
        warn_of_foreign_line(request->services[i]);
    edits_free(&job.edits);
    return ok;
}
