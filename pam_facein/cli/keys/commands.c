#include "pam_facein/cli/keys/commands.h"

const struct cli_group cli_key_commands = {
    "Keys on this machine",
    (const struct cli_command *const[]){&cli_status_command, &cli_enroll, &cli_list, &cli_revoke,
                                        &cli_test, NULL},
};

void audit_credential(const char *event, const char *user, const struct fi_credential *credential)
{
    const struct fi_key_id_text id = fi_key_id_text(&credential->id);
    cli_audit(event,
              (const char *const[]){"user", user, "key", credential->label, "id", id.text, NULL});
}
