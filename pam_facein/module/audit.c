/* The module's lines in syslog; their fields are listed in pam_facein(8). */
#include "pam_facein/module/attempt.h"

#include <security/pam_ext.h>
#include <string.h>
#include <syslog.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/formats/command_line.h"

#define LINE_SIZE 7680 /* syslog daemons take 8 KiB, with their own heading */

static int priority(enum fi_reason reason)
{
    if (reason == FI_COUNTER_ROLLBACK || reason == FI_FILE_UNSAFE || reason == FI_FILE_DAMAGED)
        return LOG_ALERT;
    switch (fi_reason_info(reason)->outcome) {
    case FI_OUTCOME_VERIFIED:
        return LOG_INFO;
    case FI_OUTCOME_MEMORY:
        return LOG_CRIT;
    case FI_OUTCOME_SYSTEM:
    case FI_OUTCOME_SETTING:
        return LOG_ERR;
    default:
        return LOG_NOTICE;
    }
}

static const char *flag_names(const struct attempt *attempt)
{
    const uint8_t flags = attempt->flags;
    const uint8_t synced = FI_FLAG_PRESENT | FI_FLAG_VERIFIED | FI_FLAG_BACKUP_ELIGIBLE;

    if (attempt->route == FI_ROUTE_WEB && (flags & synced) == synced)
        return "UP,UV,BE";
    if ((flags & FI_FLAG_PRESENT) != 0)
        return (flags & FI_FLAG_VERIFIED) != 0 ? "UP,UV" : "UP";
    return (flags & FI_FLAG_VERIFIED) != 0 ? "UV" : "";
}

struct action {
    char text[FI_ACTION_MAX + sizeof FI_SHORTENED];
};

static struct action action_of(const struct caller *caller)
{
    struct action action = {""};

    fi_append(action.text, sizeof action.text, "%.*s%s", FI_ACTION_MAX, caller->action,
              strlen(caller->action) > FI_ACTION_MAX ? FI_SHORTENED : "");
    return action;
}

/* Of a line that was cut among its options, the target is not known. */
static void add_target(char line[static LINE_SIZE], const struct fi_command *command, bool whole,
                       const char *user)
{
    char target[UINT8_MAX + 1] = "";

    if (whole || fi_sudo_options_in(fi_command_arguments(command)).complete) {
        const struct fi_span name = fi_command_target(command, user);
        fi_append(target, sizeof target, "%.*s", (int)name.length, name.text);
    }
    fi_append_log_field(line, LINE_SIZE, "target", target);
}

/* sudo-rs and doas name no terminal if their input is a pipe. Only our own has a job to report. */
static void add_terminal(char line[static LINE_SIZE], const struct attempt *attempt)
{
    const char *name = caller_terminal(attempt);
    char found[64];

    for (int fd = STDERR_FILENO; attempt->job != NULL && name[0] == '\0' && fd > 0; fd--) {
        if (tcgetpgrp(fd) > 0 && ttyname_r(fd, found, sizeof found) == 0)
            name = found;
    }
    fi_append_log_field(line, LINE_SIZE, "tty", name);
}

/* These follow the fields that scripts already know, and the one that may be long comes last. */
static void add_command(char line[static LINE_SIZE], const struct attempt *attempt,
                        const char *user)
{
    struct fi_command command;
    struct fi_fault ignored;
    char text[LINE_SIZE] = "";
    const bool whole = command_gather(&command, attempt, &ignored);

    add_terminal(line, attempt);
    if (!attempt->caller.service->runs_command)
        return;
    add_target(line, &command, whole, user);
    fi_append_log_field(line, LINE_SIZE, "cwd", command.directory);
    fi_append(text, sizeof text, "%s", command.program);
    if (fi_append_arguments(text, sizeof text, fi_command_arguments(&command)) && !whole)
        fi_append(text, sizeof text, FI_SHORTENED);
    fi_append_last_log_field(line, LINE_SIZE, "command", text);
}

void audit_attempt(const struct attempt *attempt, int code, const struct fi_fault *outcome)
{
    const struct fi_reason_info *const info = fi_reason_info(outcome->reason);
    const struct fi_key_id_text id = fi_key_id_text(&attempt->key_id);
    const struct action action = action_of(&attempt->caller);
    /* An unknown name is often a password typed at the wrong prompt. */
    const char *const user =
        outcome->reason == FI_UNKNOWN_USER && !attempt->caller.is_sshd ? "" : attempt->user;
    const char *const fields[][2] = {
        {"result", code == PAM_SUCCESS  ? "success"
                   : code == PAM_IGNORE ? "ignored"
                                        : "failure"},
        {"reason", info->token},
        {"user", user},
        {"service", attempt->caller.service_name},
        {"route", fi_route_name(attempt->route)},
        {"key", attempt->key_label},
        {"id", attempt->named_key ? id.text : ""},
        {"flags", flag_names(attempt)},
        {"rhost", attempt->caller.remote_host},
        {"action", action.text},
    };
    char line[LINE_SIZE] = "";

    for (size_t i = 0; i < FI_COUNT(fields); i++)
        fi_append_log_field(line, sizeof line, fields[i][0], fields[i][1]);
    if (code != PAM_SUCCESS && outcome->reason != FI_UNKNOWN_USER)
        fi_append_log_field(line, sizeof line, "detail", outcome->message);
    add_command(line, attempt, user);
    pam_syslog(attempt->pamh, priority(outcome->reason), "%s", line);
}

void audit_damage(void *attempt, const char *message)
{
    pam_syslog(((const struct attempt *)attempt)->pamh, LOG_ALERT, "%s", message);
}

void audit_debug(const struct attempt *attempt, const char *topic, const char *text)
{
    if (attempt->settings.debug)
        pam_syslog(attempt->pamh, LOG_DEBUG, "debug: %s: %s", topic, text);
}
