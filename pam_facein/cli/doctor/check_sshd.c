/* Settings of the SSH server that keep logins from reaching FaceIn, or let them pass it by. */
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/doctor/checks.h"
#include "pam_facein/cli/enable/agent_socket.h"
#include "pam_facein/cli/enable/drop_in.h"
#include "pam_facein/cli/machine/routes.h"
#include "pam_facein/cli/machine/sshd_access.h"
#include "pam_facein/cli/machine/sshd_keys.h"
#include "pam_facein/cli/machine/sshd_sk.h"

static void report(struct findings *findings, const char *check, const char *setting,
                   const char *effect, const char *wanted)
{
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, check, setting},
                                "sshd's %s %s", setting, effect),
                   "%s, then reload sshd; the first value that it reads wins, and FaceIn's are "
                   "in " SSHD_DROP_IN,
                   wanted);
}

static bool root_has_keys(const struct people *people)
{
    for (size_t i = 0; i < people->count; i++) {
        if (people->items[i].account.uid == 0 && people->items[i].keys > 0)
            return true;
    }
    return false;
}

static void check_blocks(struct findings *findings, const struct sshd_settings *sshd,
                         const struct machine *machine)
{
    static const char check[] = "sshd-blocks";

    if (!sshd->use_pam)
        report(findings, check, "UsePAM", "is off, so FaceIn is never asked", "set 'UsePAM yes'");
    if (!sshd->keyboard_interactive || sshd->keyboard_interactive_varies)
        report(findings, check, "KbdInteractiveAuthentication",
               sshd->keyboard_interactive_varies
                   ? "differs in a Match block, so some clients get no challenge"
                   : "is off, so no client gets a challenge",
               "set 'KbdInteractiveAuthentication yes' everywhere, then run 'sudo facein enable "
               "--refresh'");
    if (strcmp(sshd->pam_service, "sshd") != 0 || sshd->pam_service_varies)
        report(findings, check, "PAMServiceName", "leads to another stack than sshd",
               "take it out, in Match blocks too");
    if (!sshd_methods_of(sshd).offers_facein)
        report(findings, check, "AuthenticationMethods", "leaves out " SSHD_INTERACTIVE,
               "add " SSHD_INTERACTIVE " to it");
    if (root_has_keys(&machine->people) && strstr(sshd->permit_root_login, "-password") != NULL &&
        !(sshd_methods_of(sshd).sk_key_admits && person_sk_keys("root", &machine->settings) > 0))
        report(findings, check, "PermitRootLogin",
               "admits root by SSH key file, but not by root's enrolled keys",
               "log in as a user and set it to no, or else set it to yes");
}

static void check_weakens(struct findings *findings, const struct sshd_settings *sshd)
{
    static const char check[] = "sshd-weakens";
    const struct sshd_methods methods = sshd_methods_of(sshd);
    const bool may_ask = methods.offers_password || sshd->methods_vary;

    if (may_ask && (sshd->password || sshd->password_varies))
        report(findings, check, "PasswordAuthentication",
               sshd->password ? "is on, so clients are invited to send a password"
                              : "is on in a Match block, so some clients may send a password",
               "set 'PasswordAuthentication no' everywhere");
    if (methods.key_file_admits)
        report(findings, check, "PubkeyAuthentication",
               "admits with an SSH key file alone, which can be stolen",
               "run 'sudo facein enable sshd --only', with --allow-sk for stock OpenSSH's sk keys, "
               "or set 'AuthenticationMethods " SSHD_INTERACTIVE "'");
    if (sshd->methods_vary)
        report(findings, check, "AuthenticationMethods",
               "differs in a Match block, where FaceIn may not be needed",
               "take it out of that block");
    for (const struct sshd_way *way = sshd_ways; way->keyword != NULL; way++) {
        char effect[128] = "";

        fi_append(effect, sizeof effect, "admits %s", way->admits);
        if (sshd_has_way(sshd, way) &&
            (way->by_key_file ? methods.key_file_admits : !methods.demands_facein))
            report(findings, check, way->keyword, effect,
                   "run 'sudo facein enable sshd --only', or turn it off");
    }
}

static void check_sk_login(struct findings *findings, const struct sshd_settings *sshd,
                           const struct service_state *state)
{
    struct fi_fault fault;

    if (!state->mode.allow_sk && !sshd_was_open_to_sk())
        return;
    if (state->barring_module[0] != '\0')
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_RISK, "sk-login", "auth-rule"},
                                    "a login by sk key skips %s, an auth rule that can keep people "
                                    "out of sshd",
                                    fi_shown(state->barring_module).text),
                       "make it an account rule, or enable sshd without --allow-sk");
    if (!sshd_methods_of(sshd).sk_key_admits)
        finding_remedy(findings_add(findings,
                                    (struct topic){SEVERITY_FAULT, "sk-login", "settings"},
                                    "sshd's settings are not those of --allow-sk, so the "
                                    "registry's sk keys may be refused, or other keys admitted"),
                       "run 'sudo facein enable sshd%s', which mends them or says what to change",
                       mode_flags(state->mode).text);
    else if (!sshd_sk_program_check(&fault))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "sk-login", "program"},
                                    "no sk key can log in: %s", fault.message),
                       "mend what the message names, or install FaceIn again");
    else
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_NOTE, "sk-login", NULL},
                                    "sshd also admits the registry's OpenSSH sk keys, without "
                                    "PAM's auth rules or a check for clones"),
                       "once nobody needs that, enable sshd without --allow-sk");
}

static void report_unchecked(struct findings *findings, const struct fi_fault *fault)
{
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unchecked", "sshd"},
                                "sshd could not be checked: %s", fault->message),
                   "run 'sudo sshd -t', and mend what it names; after a downgrade of sshd, run "
                   "'sudo facein enable --refresh'");
}

/* Root is left out, since most servers keep it out on purpose. */
static void check_access(struct findings *findings, const struct sshd_settings *sshd,
                         const struct people *people)
{
    for (size_t i = 0, asked = 0; i < people->count && asked < SSHD_ACCOUNTS_ASKED_MAX; i++) {
        const struct person *const person = &people->items[i];
        struct sshd_obstacle obstacle;

        if (!person->administrator || person->keys == 0 || person->account.uid == 0)
            continue;
        asked++;
        if (sshd_lets_in(sshd, &person->account, false, &obstacle))
            continue;
        if (obstacle.setting == NULL)
            report_unchecked(findings, &obstacle.fault);
        else
            finding_remedy(
                findings_add(findings,
                             (struct topic){SEVERITY_RISK, "sshd-blocks", obstacle.setting}, "%s",
                             obstacle.fault.message),
                "change sshd's %s, then reload sshd", obstacle.setting);
    }
}

static void check_binding(struct findings *findings, const struct sshd_keys *keys, const char *name,
                          const char *pattern)
{
    const char *const remedy =
        strcmp(pattern, FI_HOST_KEYS_PATTERN) == 0
            ? "run 'sudo facein enable --refresh' before you log out"
            : "remove the setting host_keys=, then run 'sudo facein enable --refresh'";

    if (!sshd_keys_all_count(keys, pattern))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_FAULT, "host-keys", name},
                                    "sshd serves a host key that FaceIn does not know, so %s "
                                    "refuses proofs over SSH",
                                    name),
                       "%s", remedy);
    else if (sshd_keys_stale_counts(keys, pattern))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "host-keys", name},
                                    "a .pub file of sshd's is stale, so %s takes proofs for a host "
                                    "key that this host does not serve",
                                    name),
                       "%s", remedy);
}

static bool tries(const struct machine *machine, size_t index, enum fi_route route)
{
    return machine->states[index].enabled &&
           route_is_in_use(service_at(index), &machine->states[index].settings, route);
}

static void check_host_keys(struct findings *findings, const struct sshd_settings *sshd,
                            const struct machine *machine)
{
    struct sshd_keys keys;
    struct fi_fault fault;
    const bool known = sshd_keys_read(&keys, sshd, &fault);

    if (!known)
        report_unchecked(findings, &fault);
    for (size_t i = 0; known && service_at(i) != NULL; i++) {
        if (tries(machine, i, FI_ROUTE_SSH) || tries(machine, i, FI_ROUTE_AGENT))
            check_binding(findings, &keys, service_at(i)->name,
                          machine->states[i].settings.host_keys);
    }
    fi_file_free(&keys.record);
}

static const char *remedy_for_socket(const struct sshd_settings *sshd)
{
    if (sshd->agent_socket[0] == '\0')
        return "this sshd cannot move it: upgrade to one that has AgentSocketPath, and until then "
               "keep another way to become root";
    if (agent_socket_is_unheeded(sshd))
        return SSHD_INCLUDE_REMEDY ", then reload sshd";
    return "run 'sudo facein enable --refresh', or set '" AGENT_SOCKET_SETTING "' and reload sshd";
}

static void check_forwarding(struct findings *findings, const struct sshd_settings *sshd)
{
    struct fi_fault fault;
    bool in_home;

    if (!sshd_forwards_agents(sshd) || sshd->forwarding_varies)
        report(findings, "sshd-blocks", "AllowAgentForwarding",
               "or DisableForwarding stops the agent, so sudo over SSH cannot reach the key",
               "set 'AllowAgentForwarding yes' and 'DisableForwarding no', in Match blocks too");
    if (!agent_socket_locate(&in_home, sshd, &fault))
        report_unchecked(findings, &fault);
    else if (in_home)
        finding_remedy(
            findings_add(findings, (struct topic){SEVERITY_RISK, "sshd-blocks", "AgentSocketPath"},
                         "sshd makes the forwarded agent's socket in the user's home, so sudo over "
                         "SSH cannot reach the key when that is full or missing"),
            "%s", remedy_for_socket(sshd));
}

void check_sshd(struct findings *findings, const struct machine *machine)
{
    const bool for_login = machine_enabled(machine, FI_SERVICE_SSHD) != NULL;
    bool for_sudo = false;
    struct sshd_settings sshd;
    struct fi_fault fault;

    for (size_t i = 0; service_at(i) != NULL; i++)
        for_sudo |= machine->states[i].enabled &&
                    routes_need_forwarding(service_at(i), &machine->states[i].settings);
    if (geteuid() != 0 || !sshd_installed() || !(for_login || for_sudo))
        return;
    if (!sshd_settings_read(&sshd, &fault)) {
        report_unchecked(findings, &fault);
        return;
    }
    check_host_keys(findings, &sshd, machine);
    if (for_login) {
        check_access(findings, &sshd, &machine->people);
        check_blocks(findings, &sshd, machine);
        check_weakens(findings, &sshd);
        check_sk_login(findings, &sshd, machine_enabled(machine, FI_SERVICE_SSHD));
    }
    if (for_sudo)
        check_forwarding(findings, &sshd);
}
