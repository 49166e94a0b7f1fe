/* facein copy-id: keygen here and 'sudo facein add' there, over 'facein ssh'. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/base/encoding.h"
#include "common/base/escape.h"
#include "common/registry/registry_edit.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/keys/key_session.h"
#include "pam_facein/cli/ssh/client_keys.h"
#include "pam_facein/cli/ssh/run_ssh.h"
#include "pam_facein/cli/ui/terminal.h"

#define NOT_INSTALLED 127

/*
 * The login shell may be any, so the script has nothing that one would read inside single quotes,
 * and the line travels as base64. sudo asks on the terminal, or through the forwarded agent.
 */
#define SCRIPT                                                                                     \
    "exec sh -c 'PATH=$PATH:/usr/local/bin:/usr/local/sbin; program=$(command -v facein) || exit " \
    "%d; sudo=sudo; if [ $(id -u) = 0 ]; then sudo=; elif [ -z \"$(command -v sudo)\" ]; then "    \
    "sudo=doas; fi; echo %s | base64 -d | $sudo \"$program\" add \"$(id -un)\"'"

static bool is_confirmed_or_agreed(const struct fi_credential *credential, struct fi_fault *fault)
{
    if (client_keys_confirm(credential, fault))
        return true;
    if (fault->reason != FI_NO_KEY && fault->reason != FI_FOREIGN_KEY)
        return false;
    cli_warn("key \"%s\" (id %s) is not attached, and any program of yours could have written its "
             "line",
             fi_shown(credential->label).text, fi_key_id_text(&credential->id).text);
    return (terminal_present() && terminal_confirm("Copy it unchecked?", false)) ||
           fi_failf(fault, FI_CANCELLED,
                    "nothing was copied; plug that key in, and run this again");
}

static bool choose(struct fi_credential *credential, const char *kept, const char *label,
                   struct fi_fault *fault)
{
    struct key_yield yield = {0};

    if (kept != NULL)
        client_keys_recall_if_none(kept);
    const bool ok = kept != NULL
                        ? client_keys_for(&yield.credentials, FI_ROUTE_SSH, kept, fault) &&
                              is_confirmed_or_agreed(&yield.credentials.items[0], fault)
                        : client_keys_obtain(&yield, (struct key_wish){.label = label}, fault) &&
                              (yield.was_known || client_keys_keep_yield(&yield, fault));
    if (ok)
        *credential = yield.credentials.items[0];
    fi_credentials_free(&yield.credentials);
    return ok;
}

/* The server does not know the copied key yet, so any other that is attached must open the way. */
static void prefer_another_key(struct arguments *ssh, const struct fi_credential *copied)
{
    struct fi_credentials own = {0};
    struct attached_keys keys;
    struct fi_fault ignored;
    const bool seen = client_keys_for(&own, FI_ROUTE_SSH, NULL, &ignored) &&
                      key_inspect(&keys, &own, 0, &ignored);

    for (size_t i = 0; seen && i < keys.count; i++) {
        const struct fi_credential *const held = keys.items[i].credential;

        if (held != NULL && !fi_key_id_equal(&held->id, &copied->id)) {
            arguments_add(ssh, "--key=%s", held->label);
            break;
        }
    }
    fi_credentials_free(&own);
}

static int add_there(const struct cli_call *call, char *const *to_server,
                     const struct fi_credential *credential, const char *line)
{
    char encoded[FI_BASE64_SIZE(FI_CREDENTIAL_LINE_SIZE)] = "";
    struct arguments ssh = {0};
    int status = SSH_FAILED;

    ssh.failed = !fi_base64_append(encoded, sizeof encoded, fi_bytes_of(line), FI_BASE64_PADDED);
    arguments_add(&ssh, "ssh");
    prefer_another_key(&ssh, credential);
    arguments_add(&ssh, isatty(STDIN_FILENO) ? "-t" : "-T");
    arguments_add(&ssh, "-oRemoteCommand=none");
    arguments_add(&ssh, "-oSessionType=default");
    arguments_add(&ssh, "-oForkAfterAuthentication=no");
    for (; *to_server != NULL; to_server++)
        arguments_add(&ssh, "%s", *to_server);
    arguments_add(&ssh, SCRIPT, NOT_INSTALLED, encoded);
    if (ssh.failed)
        cli_warn("%s", fi_reason_info(FI_NO_MEMORY)->sentence);
    else
        status = run_facein_ssh(&(struct cli_call){call->command, (int)ssh.count, ssh.items});
    arguments_free(&ssh);
    return status;
}

static int report(int status, const struct fi_credential *credential, const char *line)
{
    if (status == 0) {
        fprintf(stderr,
                "The server now knows key \"%s\". If FaceIn is not yet in use there, run\n"
                "'sudo facein enable sshd sudo' in a session from 'facein ssh'.\n",
                fi_shown(credential->label).text);
        return CLI_OK;
    }
    if (status == NOT_INSTALLED)
        cli_warn("the server lacks FaceIn, or both sudo and doas; install them there, and run this "
                 "again");
    else
        cli_warn("%s; an administrator there can give this line to 'sudo facein add USER':\n%s",
                 status == SSH_FAILED ? "could not log in to the server"
                                      : "the key was not registered on the server",
                 line);
    return CLI_FAILED;
}

/* With these ssh runs no command, or does not wait for it, and its status would say nothing. */
static bool skips_the_command(const struct arguments *words)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *const word = words->items[i];

        if (strlen(word) == 2 && word[0] == '-' && strchr("fNOsW", word[1]) != NULL)
            return true;
    }
    return false;
}

static void require_only_a_server(const struct cli_call *call, char *const *to_server)
{
    struct ssh_command command;

    ssh_command_parse(&command, to_server);
    const bool skips = skips_the_command(&command.rest);
    arguments_free(&command.rest);
    if (skips)
        cli_misuse(call, "ssh must run a command there and wait; leave out -f, -N, -O, -s and -W");
    if (!command.has_destination || command.only_asks)
        cli_misuse(call, "name a server, with options that let ssh connect to it");
    if (command.has_command)
        cli_misuse(call, "name one server, and no command");
}

int run_copy_id(const struct cli_call *call)
{
    const char *kept = NULL;
    const char *label = NULL;
    const struct cli_argument arguments[] = {
        {"--label LABEL", "a name for the attached key, if it has none yet", .value = &label},
        {"--key LABEL", "copy this one of your keys, attached or not", .value = &kept},
        {"[SSH-ARGUMENT...]", "ssh's options, and the server", .value = NULL},
        {0},
    };
    char *const *const to_server = ssh_take_own_options(call, arguments) + 1;
    struct fi_credential credential;
    char line[FI_CREDENTIAL_LINE_SIZE];
    struct fi_fault fault;

    require_only_a_server(call, to_server);
    if (kept != NULL && label != NULL)
        cli_misuse(call, "give either --key or --label");
    if (!choose(&credential, kept, label, &fault) ||
        !fi_credential_line_to_store(&credential, line, &fault))
        return cli_status(false, &fault);
    return report(add_there(call, to_server, &credential, line), &credential, line);
}
