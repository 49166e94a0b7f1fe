/* The SSH server's effective settings. */
#ifndef FACEIN_CLI_MACHINE_SSHD_H
#define FACEIN_CLI_MACHINE_SSHD_H

#include "common/system/trusted_file.h"

#define SSHD_CONFIGURATION "/etc/ssh/sshd_config"
#define SSHD_DROP_IN_DIRECTORY "/etc/ssh/sshd_config.d"
#define SSHD_DROP_IN_NAME "00-facein.conf" /* the first value of a setting wins */
#define SSHD_DROP_IN SSHD_DROP_IN_DIRECTORY "/" SSHD_DROP_IN_NAME
#define SSHD_AGENT_DROP_IN_NAME "00-facein-agent.conf"
#define SSHD_AGENT_DROP_IN SSHD_DROP_IN_DIRECTORY "/" SSHD_AGENT_DROP_IN_NAME
#define SSHD_INCLUDE_REMEDY                                                                        \
    "make \"Include " SSHD_DROP_IN_DIRECTORY "/*.conf\" the first line of " SSHD_CONFIGURATION
#define SSHD_INTERACTIVE "keyboard-interactive"
#define SSHD_USUAL_KEY_FILES ".ssh/authorized_keys .ssh/authorized_keys2"

/* Ways in whose users cannot be listed. The table ends with a NULL keyword. */
extern const struct sshd_way {
    const char *keyword;
    const char *admits; /* completes "sshd admits ..." */
    bool by_key_file;   /* it is part of the method publickey */
    const char *needs;  /* a file without which it admits nobody, or NULL */
} sshd_ways[];

/* Those outside any Match block. */
struct sshd_settings {
    bool use_pam;
    bool keyboard_interactive;
    bool password;
    bool public_key;
    bool agent_forwarding;
    bool forwarding_disabled;
    char permit_root_login[32];
    char methods[256];    /* AuthenticationMethods; "any" by default */
    char pam_service[64]; /* PAMServiceName, from OpenSSH 9.8 */
    char key_files[4096]; /* AuthorizedKeysFile, followed by that of every Match block */
    char pid_file[FI_PATH_SIZE];
    char agent_socket[FI_PATH_SIZE]; /* AgentSocketPath; empty if this sshd does not know it */
    bool agent_socket_chosen;        /* by a line that is not FaceIn's */

    /* Whether some Match block gives the setting another value. */
    bool password_varies;
    bool keyboard_interactive_varies;
    bool methods_vary;
    bool pam_service_varies;
    bool forwarding_varies;
    /* Whether some Match block would override FaceIn's drop-in, whatever the general value is. */
    bool match_stops_interactive;
    bool match_sets_methods;
    bool match_names_methods; /* even if only FaceIn's */

    /* Login by key takes the registry's sk keys alone. key_files are then those without that. */
    bool sk_keys_alone;

    uint32_t ways;          /* a bit for each of sshd_ways that is on, in a Match block or not */
    char command_line[512]; /* the running server's, whose -f, -g, -h and -o count too */
};

/* What AuthenticationMethods comes to. Each of its lists is an alternative. */
struct sshd_methods {
    bool offers_facein;   /* some list has FaceIn's method */
    bool demands_facein;  /* every list has */
    bool facein_alone;    /* and none has any other */
    bool offers_password; /* some list has the method "password" */
    bool key_file_admits; /* some list takes a key file without FaceIn's method */
    bool sk_key_admits;   /* some list is one of the registry's sk keys, which counts as FaceIn */
    bool has_chain;       /* some list has several methods, which must all pass */
};

bool sshd_installed(void);
/* Installed, with a configuration or a sign of running. The bare program serves nobody. */
bool sshd_may_serve(void);
/* Runs 'sshd -T', which needs root. Fails with sshd's own complaint, or for want of an answer. */
FI_CHECKED bool sshd_settings_read(struct sshd_settings *settings, struct fi_fault *fault);
/* All that 'sshd -T' says of a connection, given as for its -C, or with NULL in general. */
FI_CHECKED bool sshd_report(struct fi_file *report, const struct sshd_settings *settings,
                            const char *connection, struct fi_fault *fault);
/* Gives the value on the report's next line that has the keyword. */
bool sshd_next_value(struct fi_lines *report, const char *keyword, struct fi_span *value);
/* The first such value, or an empty one. */
struct fi_span sshd_value(struct fi_span report, const char *keyword);
bool sshd_has_way(const struct sshd_settings *settings, const struct sshd_way *way);
struct sshd_methods sshd_methods_of(const struct sshd_settings *settings);
bool sshd_demands_facein(const struct sshd_settings *settings);
bool sshd_forwards_agents(const struct sshd_settings *settings);
/* Has a running server read its configuration again. False if none is running. */
bool sshd_reload(const struct sshd_settings *settings);

#endif
