/* The entry points for main.c's table of commands. Each returns the exit status. */
#ifndef FACEIN_CLI_COMMANDS_H
#define FACEIN_CLI_COMMANDS_H

#include "pam_facein/cli/ui/command.h"

int run_add(const struct cli_call *call);
int run_askpass(const struct cli_call *call);
int run_aws_helper(const struct cli_call *call);
int run_copy_id(const struct cli_call *call);
int run_disable(const struct cli_call *call);
int run_docker_helper(const struct cli_call *call);
int run_doctor(const struct cli_call *call);
int run_enable(const struct cli_call *call);
int run_enroll(const struct cli_call *call);
int run_export(const struct cli_call *call);
int run_facein_ssh(const struct cli_call *call);
int run_forget_password(const struct cli_call *call);
int run_git_helper(const struct cli_call *call);
int run_import(const struct cli_call *call);
int run_keygen(const struct cli_call *call);
int run_keyring(const struct cli_call *call);
int run_known_hosts(const struct cli_call *call);
int run_list(const struct cli_call *call);
int run_page(const struct cli_call *call);
int run_pin(const struct cli_call *call);
int run_prove(const struct cli_call *call);
int run_rename(const struct cli_call *call);
int run_revoke(const struct cli_call *call);
int run_secret(const struct cli_call *call);
int run_secret_import(const struct cli_call *call);
int run_setup(const struct cli_call *call);
int run_sk_keys(const struct cli_call *call);
int run_status(const struct cli_call *call);
int run_sync(const struct cli_call *call);
int run_test(const struct cli_call *call);
int run_window(const struct cli_call *call);
int run_tmux(const struct cli_call *call);
int run_with_secrets(const struct cli_call *call);

#endif
