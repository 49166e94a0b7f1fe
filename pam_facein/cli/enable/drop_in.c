#include "pam_facein/cli/enable/drop_in.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "pam_facein/cli/enable/agent_socket.h"
#include "pam_facein/cli/enable/sudo_drop_in.h"
#include "pam_facein/cli/machine/people.h"
#include "pam_facein/cli/machine/program.h"
#include "pam_facein/cli/machine/sshd_sk.h"
#include "pam_facein/cli/stack/marks.h"
#include "pam_facein/cli/ui/command.h"

/* These lines are a stored format: later releases must still know them for ours. */
#define USE_PAM "UsePAM yes"
#define INTERACTIVE "KbdInteractiveAuthentication yes"
#define INTERACTIVE_ONLY "AuthenticationMethods keyboard-interactive"
#define INTERACTIVE_OR_SK "AuthenticationMethods keyboard-interactive publickey"
#define SK_NOTE MARK_NOTE "--allow-sk: as the first Match block, this overrides every later one"
#define SK_MATCH "Match all"
#define PASSWORDS_OFF MARK_NOTE "password login was off, so the PAM stack takes no password"
#define METHODS_KEPT MARK_NOTE "--only rests on your own AuthenticationMethods"
#define REMINDER MARK_NOTE "after changing PasswordAuthentication, run 'facein enable --refresh'"

static bool is_ours(struct fi_span line)
{
    static const char *const settings[] = {SUDOERS_NO_CACHE,  USE_PAM,
                                           INTERACTIVE,       INTERACTIVE_ONLY,
                                           INTERACTIVE_OR_SK, AGENT_SOCKET_SETTING};

    line = fi_span_trim(line);
    for (size_t i = 0; i < FI_COUNT(settings); i++) {
        if (fi_span_is_caseless(line, settings[i]))
            return true;
    }
    return fi_span_skip_caseless(&line, MARK_NOTE);
}

/* The program's path depends on the build that wrote it. */
static bool is_in_sk_block(struct fi_span line)
{
    line = fi_span_trim(line);
    for (const struct sshd_sk_setting *own = sshd_sk_settings; own->keyword != NULL; own++) {
        struct fi_span value = line;

        if (fi_span_skip_caseless(&value, own->keyword) &&
            fi_span_is_caseless(fi_span_trim(value), own->value))
            return true;
    }
    return fi_span_is_caseless(line, SK_MATCH) || span_holds(line, "/" SSHD_SK_PROGRAM_NAME " ");
}

/* Others' lines come between our settings and our Match block, which would swallow them. */
static bool plan_lines(struct edits *edits, const char *directory, const char *name, mode_t mode,
                       const char *ours, const char *block, struct fi_fault *fault)
{
    struct buffer text = {0};
    struct edit edit;
    struct fi_span line;

    if (ours[0] == '\0' && access(fi_path_in(directory, name).text, F_OK) != 0)
        return true;
    if (!edit_begin(&edit, directory, name, mode, fault))
        return false;
    struct fi_span rest = fi_file_span(&edit.before);
    const bool had_sk = span_holds(rest, SK_NOTE) || span_holds(rest, SSHD_SK_PROGRAM_NAME);
    buffer_add(&text, fi_span_of(ours));
    while (span_take_line(&rest, &line)) {
        if (is_ours(line) || (had_sk && is_in_sk_block(line)))
            continue;
        buffer_add(&text, line);
        if (block[0] != '\0' && line.text[line.length - 1] != '\n')
            buffer_add(&text, fi_span_of("\n"));
    }
    buffer_add(&text, fi_span_of(block));
    if (!buffer_finish(&text, &edit.after, fault)) {
        edit_free(&edit);
        return false;
    }
    if (edit.after.length == 0)
        fi_file_free(&edit.after);
    return edits_add(edits, &edit, fault);
}

bool drop_in_plan(struct edits *edits, const char *directory, const char *name, mode_t mode,
                  const char *ours, struct fi_fault *fault)
{
    return plan_lines(edits, directory, name, mode, ours, "", fault);
}

static enum answer drop_in_answer(const char *wanted)
{
    struct fi_file file = {0};
    struct fi_fault ignored;
    const bool read = stack_read_file(&file, SSHD_DROP_IN, &ignored);
    struct fi_span rest = fi_file_span(&file);
    struct fi_span line;
    bool found = false;

    while (read && !found && span_take_line(&rest, &line))
        found = fi_span_is_caseless(fi_span_trim(line), wanted);
    fi_file_free(&file);
    if (!read && access(SSHD_DROP_IN, F_OK) == 0)
        return ANSWER_UNKNOWN;
    return found ? ANSWER_YES : ANSWER_NO;
}

/* No plan rests on a drop-in that cannot be read: drop_in_plan() refuses it. */
static bool drop_in_holds(const char *wanted)
{
    return drop_in_answer(wanted) == ANSWER_YES;
}

/* The drop-in holds a setting only if the server's own value was another. */
static bool was_interactive(const struct sshd_settings *settings)
{
    return settings->keyboard_interactive && !drop_in_holds(INTERACTIVE);
}

static bool used_pam(const struct sshd_settings *settings)
{
    return settings->use_pam && !drop_in_holds(USE_PAM);
}

bool sshd_took_passwords(const struct sshd_settings *settings)
{
    return settings->password || (was_interactive(settings) && used_pam(settings));
}

bool sshd_had_passwords_off(void)
{
    return drop_in_holds(PASSWORDS_OFF);
}

bool sshd_has_drop_in(void)
{
    return drop_in_answer(DROP_IN_HEADING) != ANSWER_NO;
}

bool sshd_was_only(void)
{
    return drop_in_holds(INTERACTIVE_ONLY) || drop_in_holds(METHODS_KEPT) || sshd_was_open_to_sk();
}

bool sshd_was_open_to_sk(void)
{
    return drop_in_holds(INTERACTIVE_OR_SK);
}

struct service_mode sshd_drop_in_mode(void)
{
    return (struct service_mode){.only = sshd_was_only(), .allow_sk = sshd_was_open_to_sk()};
}

/* The method "password" runs the same stack, which under --only takes none. */
static bool needs_the_key(const struct sshd_settings *settings)
{
    const struct sshd_methods methods = sshd_methods_of(settings);
    return methods.demands_facein && !methods.offers_password;
}

bool sshd_keeps_methods(const struct sshd_settings *settings)
{
    return needs_the_key(settings) && !sshd_methods_of(settings).facein_alone;
}

/* Without PAM, sshd itself refuses an account whose hash is locked; with it, nothing does. */
static bool keeps_locked_accounts_out(const struct sshd_settings *settings, struct fi_fault *fault)
{
    struct account account;

    if ((settings->use_pam && !sshd_was_only()) || used_pam(settings) || !settings->public_key ||
        !people_find_locked_with_ssh_keys(&account))
        return true;
    return fi_failf(fault, FI_BAD_INPUT,
                    "FaceIn needs UsePAM yes, under which the locked account %s could log in with "
                    "its SSH key file; remove its authorized_keys, or set UsePAM yes yourself",
                    fi_shown(account.name).text);
}

bool sshd_suits(const struct sshd_settings *settings, bool only, struct fi_fault *fault)
{
    if (strcmp(settings->pam_service, "sshd") != 0 || settings->pam_service_varies)
        return fi_failf(fault, FI_BAD_INPUT,
                        "sshd's PAMServiceName leads to another stack than sshd; remove that "
                        "setting, or add FaceIn by hand as pam_facein(8) shows");
    if (only)
        return true;
    if (!sshd_methods_of(settings).offers_facein)
        return fi_failf(fault, FI_BAD_INPUT,
                        "sshd's AuthenticationMethods leaves out keyboard-interactive, which "
                        "FaceIn uses; add it there, or use --only");
    if (settings->password_varies && !(was_interactive(settings) && used_pam(settings)))
        return fi_failf(
            fault, FI_BAD_INPUT,
            "a Match block gives sshd's PasswordAuthentication another value for some logins, and "
            "one PAM stack cannot keep that apart; use --only, or yourself set "
            "KbdInteractiveAuthentication yes, and no wherever passwords must stay off");
    if (settings->keyboard_interactive_varies && !settings->keyboard_interactive &&
        !settings->password)
        return fi_failf(
            fault, FI_BAD_INPUT,
            "a Match block lets some logins give a password by keyboard-interactive, "
            "and they would lose it; use --only, or yourself set "
            "KbdInteractiveAuthentication yes, and no wherever passwords must stay off");
    return keeps_locked_accounts_out(settings, fault);
}

bool sshd_plan(struct edits *edits, const struct sshd_settings *settings, struct service_mode mode,
               struct fi_fault *fault)
{
    char ours[512] = "";
    char block[1024] = "";

    if (settings != NULL)
        fi_append(ours, sizeof ours, DROP_IN_HEADING "\n" REMINDER "\n%s%s%s",
                  sshd_took_passwords(settings) ? "" : PASSWORDS_OFF "\n",
                  used_pam(settings) ? "" : USE_PAM "\n",
                  was_interactive(settings) ? "" : INTERACTIVE "\n");
    if (settings != NULL && mode.allow_sk) {
        fi_append(ours, sizeof ours, INTERACTIVE_OR_SK "\n");
        fi_append(block, sizeof block, SK_NOTE "\n" SK_MATCH "\n");
        for (const struct sshd_sk_setting *own = sshd_sk_settings; own->keyword != NULL; own++)
            fi_append(block, sizeof block, "    %s %s\n", own->keyword, own->value);
    } else if (settings != NULL && mode.only) {
        fi_append(ours, sizeof ours, "%s\n",
                  sshd_keeps_methods(settings) ? METHODS_KEPT : INTERACTIVE_ONLY);
    }
    return plan_lines(edits, SSHD_DROP_IN_DIRECTORY, SSHD_DROP_IN_NAME, 0644, ours, block, fault);
}

bool sshd_check(bool only, struct fi_fault *fault)
{
    struct sshd_settings now;

    if (!sshd_settings_read(&now, fault))
        return false;
    return (now.use_pam && now.keyboard_interactive && (!only || needs_the_key(&now)) &&
            (!sshd_was_open_to_sk() || sshd_methods_of(&now).sk_key_admits)) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "sshd does not heed " SSHD_DROP_IN "; " SSHD_INCLUDE_REMEDY
                    ", and have no file there sort before it");
}

void sshd_announce_reload(void)
{
    struct sshd_settings now;
    struct fi_fault fault;

    if (!sshd_settings_read(&now, &fault))
        cli_warn("%s; mend that and reload sshd at once: until then a running server keeps its old "
                 "settings, and may take passwords",
                 fault.message);
    else if (sshd_reload(&now))
        puts("Reloaded sshd; open sessions are not affected.");
    else
        puts("Found no sshd to reload by its PidFile. If one should be running, restart it now.");
}
