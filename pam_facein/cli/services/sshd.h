/* The SSH server's effective settings. */
#ifndef FACEIN_CLI_SERVICES_SSHD_H
#define FACEIN_CLI_SERVICES_SSHD_H

#include "common/trusted_file.h"

#define SSHD_CONFIGURATION "/etc/ssh/sshd_config"
#define SSHD_DROP_IN_DIRECTORY "/etc/ssh/sshd_config.d"
#define SSHD_DROP_IN_NAME "00-facein.conf" /* the first value of a setting wins */

/* Those outside any Match block. */
struct sshd_settings {
    bool use_pam;
    bool keyboard_interactive;
    bool password;
    bool public_key;
    bool agent_forwarding;
    char permit_root_login[32];
    char methods[256];    /* AuthenticationMethods; "any" by default */
    char pam_service[64]; /* PAMServiceName, from OpenSSH 9.8 */
    char pid_file[FI_PATH_SIZE];

    /* Whether some Match block gives the setting another value. */
    bool password_varies;
    bool keyboard_interactive_varies;
    bool methods_vary;
    bool pam_service_varies;
};

bool sshd_installed(void);
/* Runs 'sshd -T', which needs root. Fails with sshd's own complaint. */
FI_CHECKED bool sshd_settings_read(struct sshd_settings *settings, struct fi_fault *fault);
/* Whether every list in AuthenticationMethods has keyboard-interactive in it. */
bool sshd_demands_facein(const struct sshd_settings *settings);
/* Has a running server read its configuration again. False if none is running. */
bool sshd_reload(const struct sshd_settings *settings);

#endif
