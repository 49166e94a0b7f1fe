/*
 * Rules that let sudo run without asking. sudo itself says what applies to each person, so that
 * aliases, includes and directory rules count as they do for real.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"
#include "pam_facein/cli/care/checks.h"
#include "pam_facein/cli/services/enable.h"
#include "pam_facein/cli/services/program.h"
#include "pam_facein/cli/services/sudo_drop_in.h"

#define TIMEOUT "timestamp_timeout"

/* The last of a user's defaults wins; those for one command, listed after them, are exceptions. */
static bool keeps_ticket(const char *listing)
{
    const char *const exceptions = strstr(listing, "-specific defaults for ");
    bool keeps = true;

    for (const char *at = strstr(listing, TIMEOUT); at != NULL; at = strstr(at + 1, TIMEOUT)) {
        const char *const after = at + strlen(TIMEOUT);
        const bool nonzero = *after == '=' && strtod(after + 1, NULL) != 0;

        keeps = nonzero || (keeps && exceptions != NULL && at > exceptions);
    }
    return keeps;
}

/* The first line that lets a command run unasked, or an empty span. */
static struct fi_span waiver(const struct fi_file *listing)
{
    static const char *const words[] = {"NOPASSWD:", "!authenticate", "exempt_group="};
    struct fi_lines lines = fi_lines_over(fi_file_span(listing));
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        for (size_t i = 0; i < FI_COUNT(words); i++) {
            const char *const at = memmem(line.text, line.length, words[i], strlen(words[i]));
            /* A rule is shown whole; a setting, without those that share its line. */
            if (at != NULL)
                return i == 0 ? line : (struct fi_span){at, strcspn(at, ", \n")};
        }
    }
    return fi_span_of("");
}

static void check_listing(struct findings *findings, const char *user,
                          const struct fi_file *listing, bool uses_facein)
{
    const struct fi_span rule = waiver(listing);

    if (rule.length > 0)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "sudo-nopasswd", user},
                                    "sudo runs commands for %s with no key or password: %s",
                                    fi_shown(user).text, fi_shown_span(rule).text),
                       "take that out with visudo; 'sudo -l -U %s' lists the rules",
                       fi_shown(user).text);
    if (uses_facein && keeps_ticket(listing->text))
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "sudo-cache", user},
                                    "after one touch by %s, any process on that terminal can use "
                                    "sudo for a while with no key",
                                    fi_shown(user).text),
                       "make 'Defaults " TIMEOUT "=0' the last such setting: 'sudo visudo "
                       "-f " SUDOERS_DROP_IN_DIRECTORY "/" SUDOERS_DROP_IN_NAME "'");
}

static void check_person(struct findings *findings, const char *user, bool uses_facein)
{
    struct fi_file listing = {0};
    struct fi_fault fault;
    const bool ok =
        program_run((const char *const[]){"sudo", "-n", "-l", "-U", user, NULL}, &listing, &fault);
    const bool has_none =
        listing.text != NULL && strstr(listing.text, " is not allowed to run sudo") != NULL;

    if (ok && !has_none && listing.text != NULL)
        check_listing(findings, user, &listing, uses_facein);
    else if (!has_none)
        finding_remedy(findings_add(findings, (struct topic){SEVERITY_RISK, "unchecked", "sudoers"},
                                    "sudo's rules could not be checked: %s",
                                    ok ? "it listed nothing" : fault.message),
                       "run 'sudo visudo -c', and mend what it names");
    fi_file_free(&listing);
}

void check_sudo(struct findings *findings, const struct machine *machine)
{
    struct fi_path sudo;

    if (geteuid() != 0 || !program_locate(&sudo, "sudo"))
        return;
    for (size_t i = 0; i < machine->people.count; i++) {
        const struct account *const account = &machine->people.items[i].account;
        if (account->uid != 0)
            check_person(findings, account->name, machine_enabled(machine, SERVICE_SUDO) != NULL);
    }
}
