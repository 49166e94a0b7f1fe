#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base/escape.h"
#include "common/base/paths.h"
#include "pam_facein/cli/commands.h"

/* A row with no name is a heading of --help. */
static const struct cli_command commands[] = {
    {.summary = "Setting up and checking"},
    {"setup", "Enrol a key and start using it, step by step", run_setup},
    {"doctor", "Find what would lock you out or let others in", run_doctor},

    {.summary = "Keys on this machine"},
    {"status", "Show your keys, the attached ones, and where FaceIn is in use", run_status},
    {"enroll", "Register the attached key for a user", run_enroll},
    {"list", "Show the enrolled keys of one user, or of all", run_list},
    {"revoke", "Remove a user's key, for good", run_revoke},
    {"rename", "Give a key another label", run_rename},
    {"pin", "Set or change the key's PIN, and show its tries left", run_pin},
    {"test", "Try a login with the key, changing nothing", run_test},
    {"window", "Approve sudo and ssh in a dialog on the desktop", run_window},
    {"page", "Write the web page on which a phone approves", run_page},

    {.summary = "Turning it on and off"},
    {"enable", "Have sudo, login, sshd or a locker take the key", run_enable},
    {"disable", "Put a service's files back as they were", run_disable},
    {"keyring", "Have the touch that logs in open the desktop's keyring too", run_keyring},
    {"forget-password", "Remove a user's password hash from the disk", run_forget_password},

    {.summary = "Tokens"},
    {"secret", "Keep tokens where only your key, PIN and touch open them", run_secret},
    {"run", "Run a command with sealed tokens in its environment", run_with_secrets},

    {.summary = "Other machines"},
    {"keygen", "Print the line that lets servers know your key", run_keygen},
    {"copy-id", "Register your key on a server, in one step", run_copy_id},
    {"ssh", "Run ssh, with your key for login and for sudo there", run_facein_ssh},
    {"prove", "Answer a pasted challenge, as from a serial console", run_prove},

    {.summary = "Moving in, and many machines"},
    {"add", "Register lines from keygen, or OpenSSH sk public keys", run_add},
    {"import", "Take over keys from pam_u2f, OpenSSH or SSSD", run_import},
    {"export", "Print enrolled keys for another machine, a directory or sshd", run_export},
    {"sync", "Make the registry match a directory of users' files", run_sync},
};

/* Other programs start this program as facein-NAME. A row with no function is a command. */
static const struct cli_command aliases[] = {
    {.name = "ssh"},
    {.name = "askpass", .run = run_askpass},
    {.name = "known-hosts", .run = run_known_hosts},
    {.name = "sk-keys", .run = run_sk_keys},
    {.name = "tmux", .run = run_tmux},
};

/* git and docker dictate the names of their helpers. */
static const struct cli_command credential_helpers[] = {
    {.name = "aws-credential-facein", .run = run_aws_helper},
    {.name = "docker-credential-facein", .run = run_docker_helper},
    {.name = "git-credential-facein", .run = run_git_helper},
};

static int print_help(void)
{
    puts("usage: facein [COMMAND [ARGUMENT...]]\n"
         "Log in with a security key instead of a password. Alone, it shows the status.");
    for (size_t i = 0; i < FI_COUNT(commands); i++) {
        if (commands[i].name == NULL)
            printf("\n%s:\n", commands[i].summary);
        else
            printf("  %-17s%s\n", commands[i].name, commands[i].summary);
    }
    puts("\n'facein help COMMAND' explains a command, and 'man facein' is the manual.\n"
         "'facein --version' names the release.");
    return CLI_OK;
}

static int run_command(const char *name, int argc, char **argv)
{
    struct fi_nearest nearest = {.typed = fi_span_of(name)};

    for (size_t i = 0; i < FI_COUNT(commands); i++) {
        if (commands[i].name == NULL)
            continue;
        if (strcmp(name, commands[i].name) == 0)
            return commands[i].run(&(struct cli_call){&commands[i], argc, argv});
        fi_nearest_offer(&nearest, commands[i].name);
    }
    cli_warn("unknown command \"%s\"%s", fi_shown(name).text,
             fi_nearest_advice(&nearest, "\"", "\"", "; see 'facein --help'").text);
    return CLI_MISUSED;
}

/* Only a command that has commands of its own looks at the word after --help. */
static int explain(char *name, char *inner)
{
    char help[] = "--help";
    return run_command(name, inner != NULL ? 3 : 2, (char *[]){name, help, inner, NULL});
}

static int dispatch(int argc, char **argv)
{
    struct fi_span alias = fi_span_of(program_invocation_short_name);
    const bool is_alias = fi_span_skip_caseless(&alias, "facein-");

    for (size_t i = 0; is_alias && i < FI_COUNT(aliases); i++) {
        if (fi_span_is_caseless(alias, aliases[i].name))
            return aliases[i].run != NULL
                       ? aliases[i].run(&(struct cli_call){&aliases[i], argc, argv})
                       : run_command(aliases[i].name, argc, argv);
    }
    for (size_t i = 0; i < FI_COUNT(credential_helpers); i++) {
        if (strcmp(program_invocation_short_name, credential_helpers[i].name) == 0)
            return credential_helpers[i].run(
                &(struct cli_call){&credential_helpers[i], argc, argv});
    }
    if (argc < 2)
        return run_command("status", argc, argv);
    if (cli_asks_for_help(argv[1]))
        return argc == 2 || cli_asks_for_help(argv[2]) ? print_help() : explain(argv[2], argv[3]);
    if (strcmp(argv[1], "--version") == 0)
        return puts("facein " FI_VERSION) >= 0 ? CLI_OK : CLI_FAILED;
    return run_command(argv[1], argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    return cli_flush(dispatch(argc, argv));
}
