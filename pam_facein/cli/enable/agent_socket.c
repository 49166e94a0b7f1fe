#include "pam_facein/cli/enable/agent_socket.h"

#include <string.h>
#include <unistd.h>

#include "common/settings/service.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/enable/host_record.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/stack/plan.h"
#include "pam_facein/cli/ui/command.h"

#define CONTENT                                                                                    \
    DROP_IN_HEADING "\n" MARK_NOTE "delete this file before going back to an sshd that lacks the " \
                    "setting\n" AGENT_SOCKET_SETTING "\n"

static bool calls_for_it(const struct fi_service *service)
{
    return service->kind == FI_SERVICE_SSHD || fi_service_forwards(service);
}

static bool any_calls_for_it(const struct fi_service *const *services, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (calls_for_it(services[i]))
            return true;
    }
    return false;
}

/* sshd is given no file to read, so the answer is about this setting alone. */
static bool sshd_rejects_it(void)
{
    static const char *const command[] = {
        "sshd", "-t", "-f", "/dev/null", "-o", AGENT_SOCKET_SETTING, NULL};
    struct fi_file output = {0};
    struct fi_fault ignored;
    const bool rejects = program_ask(command, &output, &ignored) == ANSWER_NO &&
                         strstr(fi_file_span(&output).text, "Bad configuration option") != NULL;

    fi_file_free(&output);
    return rejects;
}

/* A file that cannot be changed must not hold up a PAM stack; doctor names the consequence. */
static bool plan_file(struct edits *edits, bool wanted, struct fi_fault *fault)
{
    return drop_in_plan(edits, SSHD_DROP_IN_DIRECTORY, SSHD_AGENT_DROP_IN_NAME, 0644,
                        wanted ? CONTENT : "", fault) ||
           fault->reason != FI_NO_MEMORY;
}

static bool any_is_new(const struct fi_service *const *services, size_t count)
{
    struct marks recorded;
    struct fi_fault ignored;

    for (size_t i = 0; i < count; i++) {
        if (calls_for_it(services[i]) && plan_recorded(&recorded, services[i], &ignored) &&
            !recorded.present)
            return true;
    }
    return false;
}

bool agent_socket_plan(struct edits *edits, const struct fi_service *const *enabled, size_t count,
                       struct fi_fault *fault)
{
    struct sshd_settings settings;
    struct fi_fault unknown;

    if (!any_calls_for_it(enabled, count) || !sshd_installed())
        return true;
    if (sshd_settings_read(&settings, &unknown))
        return host_record_plan(edits, &settings, any_is_new(enabled, count), fault) &&
               plan_file(edits,
                         settings.agent_socket[0] != '\0' && !settings.agent_socket_chosen &&
                             access(SSHD_DROP_IN_DIRECTORY, F_OK) == 0,
                         fault);
    /* After a downgrade, our own line is what keeps sshd from answering, and from starting. */
    return !sshd_rejects_it() || plan_file(edits, false, fault);
}

static bool is_among(const struct fi_service *service, const struct fi_service *const *list,
                     size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (list[i] == service)
            return true;
    }
    return false;
}

bool agent_socket_is_left(const struct fi_service *const *disabled, size_t count)
{
    if (!any_calls_for_it(disabled, count))
        return false;
    for (const struct fi_service *service = fi_known_services; service->name != NULL; service++) {
        struct marks recorded;
        struct fi_fault ignored;

        if (calls_for_it(service) && !is_among(service, disabled, count) &&
            (!plan_recorded(&recorded, service, &ignored) || recorded.present))
            return false;
    }
    return true;
}

bool agent_socket_plan_removal(struct edits *edits, const struct fi_service *const *disabled,
                               size_t count, struct fi_fault *fault)
{
    return !agent_socket_is_left(disabled, count) || plan_file(edits, false, fault);
}

bool agent_socket_report(const struct fi_service *service, const struct fi_settings *own)
{
    struct sshd_settings settings;
    struct fi_fault fault;
    const bool by_agent = routes_need_forwarding(service, own);
    const bool bound = route_is_in_use(service, own, by_agent ? FI_ROUTE_AGENT : FI_ROUTE_SSH);

    if (!(by_agent || bound) || !sshd_may_serve())
        return false;
    if (!sshd_settings_read(&settings, &fault)) {
        cli_warn("cannot tell whether %s would reach a key over SSH: %s; run 'sshd -t', and mend "
                 "what it names",
                 service->name, fault.message);
        return true;
    }
    const bool unbound = bound && host_record_report(&settings, service->name, own->host_keys);
    if (!by_agent || (sshd_forwards_agents(&settings) && !settings.forwarding_varies))
        return unbound;
    cli_warn("sshd forwards no agent%s, so %s cannot reach a key over SSH; set "
             "'AllowAgentForwarding yes' and 'DisableForwarding no' everywhere",
             settings.forwarding_varies ? " for some logins" : "", service->name);
    return true;
}

bool agent_socket_is_unheeded(const struct sshd_settings *settings)
{
    return access(SSHD_AGENT_DROP_IN, F_OK) == 0 && !settings->agent_socket_chosen &&
           strcmp(settings->agent_socket, strchr(AGENT_SOCKET_SETTING, ' ') + 1) != 0;
}

static bool take_number(struct fi_span *text, uint64_t *number)
{
    const struct fi_span digits = {text->text, strspn(text->text, "0123456789")};

    *text = fi_span_of(text->text + digits.length);
    return fi_span_number(digits, UINT16_MAX, number);
}

/* An sshd from before 9.2 refuses -V, but names its version in the refusal. */
static bool is_from_10_1(bool *later, struct fi_fault *fault)
{
    struct fi_file output = {0};
    uint64_t major = 0, minor = 0;
    bool ok =
        program_ask((const char *const[]){"sshd", "-V", NULL}, &output, fault) != ANSWER_UNKNOWN;
    const char *const name = strstr(fi_file_span(&output).text, "OpenSSH_");
    struct fi_span rest = fi_span_of(name != NULL ? name : "");

    ok = ok && ((fi_span_skip_caseless(&rest, "OpenSSH_") && take_number(&rest, &major) &&
                 fi_span_skip_caseless(&rest, ".") && take_number(&rest, &minor)) ||
                fi_failf(fault, FI_BAD_INPUT, "'sshd -V' named no version of OpenSSH"));
    *later = major > 10 || (major == 10 && minor >= 1);
    fi_file_free(&output);
    return ok;
}

bool agent_socket_locate(bool *in_home, const struct sshd_settings *settings,
                         struct fi_fault *fault)
{
    struct fi_span path = fi_span_of(settings->agent_socket);

    if (path.length == 0)
        return is_from_10_1(in_home, fault);
    *in_home = fi_span_skip_caseless(&path, "user:") && !fi_span_skip_caseless(&path, "/");
    return true;
}
