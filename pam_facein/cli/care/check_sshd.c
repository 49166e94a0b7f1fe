/* Settings of the SSH server that keep logins from reaching FaceIn, or let them pass it by. */
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/care/checks.h"
#include "pam_facein/cli/services/sshd.h"

#define DROP_IN SSHD_DROP_IN_DIRECTORY "/" SSHD_DROP_IN_NAME
#define INTERACTIVE "keyboard-interactive"

static void report(struct findings *findings, const char *check, const char *setting,
                   const char *effect, const char *wanted)
{
    finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, check, setting},
                                "sshd's %s %s", setting, effect),
                   "%s, then reload sshd; the first value that it reads wins, and FaceIn's are "
                   "in " DROP_IN,
                   wanted);
}

/* AuthenticationMethods holds alternatives, each a list of methods that must all pass. */
static bool admits_by_key_file(const struct sshd_settings *sshd)
{
    struct fi_span rest = fi_span_of(sshd->methods);
    struct fi_span list;

    while (sshd->public_key && fi_span_word(&rest, &list)) {
        if (fi_span_is(list, "any") ||
            (memmem(list.text, list.length, "publickey", strlen("publickey")) != NULL &&
             memmem(list.text, list.length, INTERACTIVE, strlen(INTERACTIVE)) == NULL))
            return true;
    }
    return false;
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
    if (strcmp(sshd->methods, "any") != 0 && strstr(sshd->methods, INTERACTIVE) == NULL)
        report(findings, check, "AuthenticationMethods", "leaves out " INTERACTIVE,
               "add " INTERACTIVE " to it");
    if (root_has_keys(&machine->people) && strstr(sshd->permit_root_login, "-password") != NULL)
        report(findings, check, "PermitRootLogin",
               "admits root by SSH key file, but not by root's enrolled keys",
               "log in as a user and set it to no, or else set it to yes");
}

static void check_weakens(struct findings *findings, const struct sshd_settings *sshd)
{
    static const char check[] = "sshd-weakens";
    const bool may_ask = strcmp(sshd->methods, "any") == 0 || sshd->methods_vary ||
                         strstr(sshd->methods, "password") != NULL;

    if (may_ask && (sshd->password || sshd->password_varies))
        report(findings, check, "PasswordAuthentication",
               sshd->password ? "is on, so clients are invited to send a password"
                              : "is on in a Match block, so some clients may send a password",
               "set 'PasswordAuthentication no' everywhere");
    if (admits_by_key_file(sshd))
        report(findings, check, "PubkeyAuthentication",
               "admits with an SSH key file alone, which can be stolen",
               "run 'sudo facein enable sshd --only', or set 'AuthenticationMethods " INTERACTIVE
               "'");
    if (sshd->methods_vary)
        report(findings, check, "AuthenticationMethods",
               "differs in a Match block, where FaceIn may not be needed",
               "take it out of that block");
}

void check_sshd(struct findings *findings, const struct machine *machine)
{
    const bool for_login = machine_enabled(machine, SERVICE_SSHD) != NULL;
    const struct service_state *const sudo = machine_enabled(machine, SERVICE_SUDO);
    const bool for_sudo = sudo != NULL && settings_try_route(&sudo->settings, FI_ROUTE_AGENT, true);
    struct sshd_settings sshd;
    struct fi_fault fault;

    if (geteuid() != 0 || !sshd_installed() || !(for_login || for_sudo))
        return;
    if (!sshd_settings_read(&sshd, &fault)) {
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unchecked", "sshd"},
                                    "sshd could not be checked: %s", fault.message),
                       "run 'sudo sshd -t', and mend what it names");
        return;
    }
    if (for_login) {
        check_blocks(findings, &sshd, machine);
        check_weakens(findings, &sshd);
    }
    if (for_sudo && !sshd.agent_forwarding)
        report(findings, "sshd-blocks", "AllowAgentForwarding",
               "or DisableForwarding stops the agent, so sudo over SSH cannot reach the key",
               "set 'AllowAgentForwarding yes' and 'DisableForwarding no'");
}
