/* The settings of sudoers that change which stack runs, or how its prompt looks. */
#ifndef FACEIN_CLI_MACHINE_SUDO_SETTINGS_H
#define FACEIN_CLI_MACHINE_SUDO_SETTINGS_H

#include "pam_facein/cli/machine/sudo.h"

struct sudo_setting {
    const char *name;
    sudo_inquiry *is_set;
    const char *effect;
    bool defeats_key; /* otherwise the key works, but a person could be misled */
};

/* The table ends with a NULL name. */
extern const struct sudo_setting sudo_settings[];

/* Yes, with the value, if some line gives the setting one. */
struct sudoers_verdict sudo_value_of(const struct account *account, const char *setting);
/* Whether the caller's own PATH finds some command. */
struct sudoers_verdict sudo_lacks_secure_path(const struct account *account);

#endif
