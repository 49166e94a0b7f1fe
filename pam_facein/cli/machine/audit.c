#include "pam_facein/cli/machine/audit.h"

#include <syslog.h>

#include "common/base/escape.h"
#include "pam_facein/cli/machine/account.h"

void cli_audit(const char *event, const char *const *fields)
{
    char line[4096] = "";
    struct account actor = {.name = ""};
    struct fi_fault ignored;

    fi_append_log_field(line, sizeof line, "event", event);
    for (; fields[0] != NULL; fields += 2)
        fi_append_log_field(line, sizeof line, fields[0], fields[1]);
    fi_append_log_field(line, sizeof line, "by",
                        account_find(&actor, NULL, &ignored) ? actor.name : "");
    openlog("facein", LOG_PID, LOG_AUTHPRIV);
    syslog(LOG_NOTICE, "%s", line);
}

void audit_credential(const char *event, const char *user, const struct fi_credential *credential)
{
    const struct fi_key_id_text id = fi_key_id_text(&credential->id);
    cli_audit(event,
              (const char *const[]){"user", user, "key", credential->label, "id", id.text, NULL});
}
