/* The module's lines in syslog; their fields are listed in pam_facein(8). */
#include "pam_facein/module/attempt.h"

#include <security/pam_ext.h>
#include <syslog.h>

#include "common/base/escape.h"

#define LINE_SIZE 4096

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

void audit_attempt(const struct attempt *attempt, int code, const struct fi_fault *outcome)
{
    const struct fi_reason_info *const info = fi_reason_info(outcome->reason);
    const struct fi_key_id_text id = fi_key_id_text(&attempt->key_id);
    const char *const fields[][2] = {
        {"result", code == PAM_SUCCESS  ? "success"
                   : code == PAM_IGNORE ? "ignored"
                                        : "failure"},
        {"reason", info->token},
        /* An unknown name is often a password typed at the wrong prompt. */
        {"user",
         outcome->reason == FI_UNKNOWN_USER && !attempt->caller.is_sshd ? "" : attempt->user},
        {"service", attempt->caller.service_name},
        {"route", fi_route_name(attempt->route)},
        {"key", attempt->key_label},
        {"id", attempt->named_key ? id.text : ""},
        {"flags", flag_names(attempt)},
        {"rhost", attempt->caller.remote_host},
        {"action", attempt->caller.action},
    };
    char line[LINE_SIZE] = "";

    for (size_t i = 0; i < FI_COUNT(fields); i++)
        fi_append_log_field(line, sizeof line, fields[i][0], fields[i][1]);
    if (code != PAM_SUCCESS && outcome->reason != FI_UNKNOWN_USER)
        fi_append_log_field(line, sizeof line, "detail", outcome->message);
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
