/* facein ssh: running stock ssh with FaceIn's helpers, keeping the user's own set-up. */
#include <fcntl.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/channel/agent_wire.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/ssh/agent.h"
#include "pam_facein/cli/ssh/client_keys.h"
#include "pam_facein/cli/ssh/give_up.h"
#include "pam_facein/cli/ssh/known_hosts.h"
#include "pam_facein/cli/ssh/run_ssh.h"

#define CONFIG_MAX ((size_t)4 * 1024 * 1024)
#define SYSTEM_CONFIG "/etc/ssh/ssh_config"

/* We copy the file, since ssh checks the mode of an included file but not of one given to -F. */
static bool copy_config(const char *path, struct fi_fault *fault)
{
    struct fi_file file;
    const int fd = open(fi_span_is_caseless(fi_span_of(path), "none") ? "/dev/null" : path,
                        O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return fi_fail_errno(fault, FI_BAD_INPUT, "cannot open %s", fi_shown(path).text);
    const bool ok = fi_file_read(&file, fd, path, CONFIG_MAX, fault) &&
                    session_write(SESSION_USER_CONFIG, fi_file_span(&file), fault);
    fi_file_free(&file);
    close(fd);
    return ok;
}

/* ssh takes the home directory from the account, not from HOME, and -F hides both usual files. */
static bool include_usual_configs(struct fi_fault *fault)
{
    const struct passwd *const account = getpwuid(getuid());
    char text[2 * FI_PATH_SIZE] = "";

    if (account != NULL)
        fi_append(text, sizeof text, "Include \"%s/.ssh/config\"\n", account->pw_dir);
    fi_append(text, sizeof text, "Include " SYSTEM_CONFIG "\n");
    return session_write(SESSION_USER_CONFIG, fi_span_of(text), fault);
}

/* Our settings go in a file, because the ssh of each ProxyJump hop inherits -F and no -o. */
static bool write_configs(const struct ssh_command *command, struct fi_fault *fault)
{
    char text[2 * FI_PATH_SIZE] = "";

    fi_append(text, sizeof text,
              "KnownHostsCommand %s\nControlMaster no\nControlPath none\nInclude %s\n",
              KNOWN_HOSTS_COMMAND, session_path(SESSION_USER_CONFIG).text);
    return session_write(SESSION_CONFIG, fi_span_of(text), fault) &&
           (command->has_config ? copy_config(command->config, fault)
                                : include_usual_configs(fault));
}

static bool set_or_clear(const char *name, const char *value)
{
    return (value != NULL ? setenv(name, value, 1) : unsetenv(name)) == 0;
}

static bool set_environment(const char *label, const struct ssh_settings *settings,
                            struct fi_fault *fault)
{
    const char *const askpass = getenv("SSH_ASKPASS");
    /* Run as another facein-ssh's ProxyCommand, we find the user's values already put aside. */
    const bool nested = askpass != NULL && strcmp(askpass, ASKPASS_PATH) == 0;

    return ((nested || (set_or_clear(SESSION_USER_ASKPASS, askpass) &&
                        set_or_clear(SESSION_USER_REQUIRE, getenv("SSH_ASKPASS_REQUIRE")))) &&
            set_or_clear("SSH_ASKPASS", ASKPASS_PATH) &&
            set_or_clear("SSH_ASKPASS_REQUIRE", "force") &&
            set_or_clear(SESSION_KEY_LABEL, label) &&
            set_or_clear(SESSION_USER_KNOWN_HOSTS, settings->known_hosts_command)) ||
           fi_fail(fault, FI_NO_MEMORY);
}

/* The socket that a value of IdentityAgent or ForwardAgent stands for, or "". */
static const char *agent_path(const char *value)
{
    if (value[0] == '\0' || strcmp(value, "SSH_AUTH_SOCK") == 0)
        value = getenv("SSH_AUTH_SOCK");
    else if (value[0] == '$')
        value = getenv(value + 1);
    return value != NULL && strcmp(value, "none") != 0 ? value : "";
}

static const char *agent_to_pass_through(const struct ssh_settings *settings)
{
    if (settings->forward_agent[0] == '\0' || strcmp(settings->forward_agent, "no") == 0)
        return "";
    return agent_path(strcmp(settings->forward_agent, "yes") == 0 ? settings->identity_agent
                                                                  : settings->forward_agent);
}

/* Where FaceIn's agent could serve no sudo, forwarding is left as the user has set it. */
static bool forwards_our_agent(const struct ssh_command *command,
                               const struct ssh_settings *settings)
{
    const bool is_master = command->wants_sharing && settings->control_path[0] != '\0' &&
                           strcmp(settings->control_master, "false") != 0;
    const bool outlives_us = strcmp(settings->fork_after_authentication, "yes") == 0 ||
                             (is_master && strcmp(settings->control_persist, "no") != 0);
    /* A server can use the agent with no session, and then another ssh may hold the terminal. */
    const bool has_sessions = is_master || strcmp(settings->session_type, "none") != 0;
    const bool refused = command->refuses_agent && strcmp(settings->forward_agent, "no") == 0;

    return has_sessions && !outlives_us && !refused;
}

static void add_forwarding(struct arguments *ssh, const struct ssh_settings *settings)
{
    const struct fi_path ours = session_path(SESSION_AGENT);
    const int users = fi_agent_connect(agent_path(settings->identity_agent));

    arguments_add(ssh, "-oForwardAgent=%s", ours.text);
    /* ssh forwards nothing, and says nothing, unless its own agent is alive. */
    if (users < 0)
        arguments_add(ssh, "-oIdentityAgent=%s", ours.text);
    else
        close(users);
}

/* Of two values for an option ssh keeps the first, so ours lead and the user's follow. */
static void build_command(struct arguments *ssh, const struct ssh_command *command,
                          const struct ssh_settings *settings)
{
    arguments_add(ssh, "ssh");
    arguments_add(ssh, "-F%s", session_path(SESSION_CONFIG).text);
    arguments_add(ssh, "-oKnownHostsCommand=%s", KNOWN_HOSTS_COMMAND);
    if (forwards_our_agent(command, settings))
        add_forwarding(ssh, settings);
    if (command->wants_sharing && settings->control_path[0] != '\0')
        arguments_add(ssh, "-oControlPath=\"%s\"", settings->control_path);
    /* Each -M counts, so those on the command line are left to speak for themselves. */
    if (command->wants_sharing && strncmp(settings->control_master, "auto", 4) == 0)
        arguments_add(ssh, "-oControlMaster=%s", settings->control_master);
    arguments_extend(ssh, &command->rest);
}

static int connect_with(const struct ssh_command *command, const char *label)
{
    static struct ssh_settings settings;
    struct arguments ssh = {0};
    struct fi_fault fault;
    sigset_t before;
    int listener = -1;
    int status = SSH_FAILED;

    run_ssh_hold_signals(&before);
    if (!session_create(&fault)) {
        cli_warn("%s", fault.message);
        return status;
    }
    bool ok = write_configs(command, &fault) && ssh_settings_query(&settings, command, &fault) &&
              set_environment(label, &settings, &fault) && (listener = agent_listen(&fault)) >= 0;
    if (ok)
        build_command(&ssh, command, &settings);
    ok = ok && (!ssh.failed || fi_fail(&fault, FI_NO_MEMORY));
    if (ok)
        status = run_ssh(&ssh, &before, listener, agent_to_pass_through(&settings));
    else
        cli_warn("%s", fault.message);
    if (status == -SIGTERM && give_up_happened())
        status = SSH_FAILED;
    arguments_free(&ssh);
    if (listener >= 0)
        close(listener);
    session_remove();
    return status >= 0 ? status : run_ssh_die_of(-status);
}

static bool takes_value(const struct cli_argument *arguments, const char *word)
{
    for (; arguments->form != NULL; arguments++) {
        if (strncmp(arguments->form, word, strlen(word)) == 0 &&
            arguments->form[strlen(word)] == ' ')
            return true;
    }
    return false;
}

char **ssh_take_own_options(const struct cli_call *call, const struct cli_argument *arguments)
{
    char **const argv = call->argv;
    int count = 1;

    while (count < call->argc && strncmp(argv[count], "--", 2) == 0 && argv[count][2] != '\0')
        count += takes_value(arguments, argv[count]) && count + 1 < call->argc ? 2 : 1;
    cli_parse(&(struct cli_call){call->command, count, argv}, arguments);
    if (count == call->argc)
        cli_misuse(call, "name a server");
    return argv + count - 1;
}

static bool label_exists(const char *label)
{
    struct fi_credentials credentials = {0};
    struct fi_fault fault;
    const bool exists = client_keys_for(&credentials, FI_ROUTE_SSH, label, &fault);

    fi_credentials_free(&credentials);
    return cli_status(exists, &fault) == CLI_OK;
}

int run_facein_ssh(const struct cli_call *call)
{
    static char program[] = "ssh";
    const char *label = NULL;
    const struct cli_argument arguments[] = {
        {"--key LABEL", "use only the key with this label; must come first", .value = &label},
        {"[SSH-ARGUMENT...]", "the server, and anything else that ssh takes", .value = NULL},
        {0},
    };
    char **const plain = ssh_take_own_options(call, arguments);
    struct ssh_command command;
    int status = SSH_FAILED;

    ssh_command_parse(&command, plain + 1);
    if (command.only_asks || !command.has_destination) {
        plain[0] = program;
        execvp(program, plain);
        cli_warn("cannot run ssh; install OpenSSH 8.9 or later");
    } else {
        client_keys_recall_if_none(label);
        if (label == NULL || label_exists(label))
            status = connect_with(&command, label);
    }
    arguments_free(&command.rest);
    return status;
}
