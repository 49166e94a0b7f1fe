/* Reading ssh's command line, and asking ssh what it would make of it. */
#ifndef FACEIN_CLI_SSH_SSH_OPTIONS_H
#define FACEIN_CLI_SSH_SSH_OPTIONS_H

#include <sys/types.h>

#include "common/base/reason.h"
#include "common/system/trusted_file.h"
#include "pam_facein/cli/ui/command.h"

#define SSH_VALUE_SIZE 2048

/* A list for exec, ended by NULL. Start from {0}. */
struct arguments {
    char **items;
    size_t count;
    bool failed;
};

struct ssh_command {
    struct arguments rest; /* all but -F */
    size_t options_end;    /* how many of those come before the command or "--" */
    char config[FI_PATH_SIZE];
    bool has_config;
    bool has_destination;
    bool has_command;   /* for the server to run */
    bool only_asks;     /* -G, -V, -Q or a mistake: ssh will not connect */
    bool wants_sharing; /* -M, -S, -O, ControlMaster or ControlPath */
    bool refuses_agent; /* -a or ForwardAgent=no, which another option may override */
};

/* The effective values; empty where unset. */
struct ssh_settings {
    char known_hosts_command[SSH_VALUE_SIZE];
    char forward_agent[SSH_VALUE_SIZE];
    char identity_agent[SSH_VALUE_SIZE];
    char control_master[SSH_VALUE_SIZE];
    char control_path[SSH_VALUE_SIZE];
    char control_persist[SSH_VALUE_SIZE];
    char session_type[SSH_VALUE_SIZE];
    char fork_after_authentication[SSH_VALUE_SIZE];
    char preferred_methods[SSH_VALUE_SIZE];
};

void arguments_add(struct arguments *list, const char *format, ...) FI_PRINTF(2, 3);
void arguments_extend(struct arguments *list, const struct arguments *more);
void arguments_free(struct arguments *list);

/* ssh.c: parses the long options in front, and returns the place of the word before ssh's own. */
char **ssh_take_own_options(const struct cli_call *call, const struct cli_argument *arguments);
/* The arguments leave out the program's name. Free rest afterwards. */
void ssh_command_parse(struct ssh_command *command, char *const *arguments);
/* Runs "ssh -G" on the session's copy of the user's configuration. ssh prints its own errors. */
FI_CHECKED bool ssh_settings_query(struct ssh_settings *settings, const struct ssh_command *command,
                                   struct fi_fault *fault);
/* The same for the arguments of a running ssh. */
FI_CHECKED bool ssh_settings_of(struct ssh_settings *settings, pid_t ssh, struct fi_fault *fault);

#endif
