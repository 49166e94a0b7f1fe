/*
 * facein-known-hosts: ssh's KnownHostsCommand, which is the one place where ssh tells which host
 * key it is looking at. ssh runs only one such command, so this goes on to run the user's own.
 *
 * The call comes before ssh has checked the key, but no prompt of the server's can come until it
 * has.
 */
#include "pam_facein/cli/ssh/known_hosts.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/formats/ssh_key.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/ui/ask.h"

#define WORD_SIZE 32768 /* %K can be a certificate */

enum {
    REASON,
    HOST,
    KEY
};

/* Takes the next word, honouring ssh's quotes and backslashes. False if a quote is left open. */
static bool next_word(const char **command, char word[static SSH_VALUE_SIZE])
{
    const char *at = *command;
    size_t length = 0;
    char quote = '\0';

    for (; *at != '\0' && (quote != '\0' || (*at != ' ' && *at != '\t')); at++) {
        if (*at == '\\' && at[1] != '\0' && strchr(quote != '\0' ? "'\"\\" : "'\"\\ ", at[1])) {
            at++;
        } else if (quote == '\0' ? *at == '"' || *at == '\'' : *at == quote) {
            quote = (char)(quote == '\0' ? *at : '\0');
            continue;
        }
        if (length + 1 == SSH_VALUE_SIZE)
            return false;
        word[length++] = *at;
    }
    word[length] = '\0';
    *command = at;
    return quote == '\0';
}

/* The text for the token or variable at the start of *at, which moves past it; NULL if unknown. */
static const char *substitute(const char **at, char *const *values)
{
    char name[256];
    struct fi_span rest = fi_span_of(*at + 2);
    struct fi_span variable;
    const char token = (*at)[1];

    if (**at == '%') {
        const char *const known = strchr(KNOWN_HOSTS_TOKENS, token);
        *at += 2;
        return token == '%'    ? "%"
               : known != NULL ? values[strlen(KNOWN_HOSTS_TOKENS) - strlen(known)]
                               : NULL;
    }
    if (!fi_span_split(&rest, '}', &variable) || !fi_span_copy(variable, name, sizeof name))
        return NULL;
    *at = rest.text;
    return getenv(name);
}

static bool expand_word(struct arguments *list, const char *at, char *const *values)
{
    static char expanded[WORD_SIZE];
    bool ok = true;

    expanded[0] = '\0';
    while (ok && *at != '\0') {
        if ((at[0] == '%' && at[1] != '\0') || (at[0] == '$' && at[1] == '{')) {
            const char *const text = substitute(&at, values);
            ok = text != NULL && fi_append(expanded, sizeof expanded, "%s", text);
        } else {
            ok = fi_append(expanded, sizeof expanded, "%c", *at++);
        }
    }
    arguments_add(list, "%s", expanded);
    return ok;
}

bool known_hosts_expand(struct arguments *list, const char *command, char *const *values,
                        struct fi_fault *fault)
{
    char word[SSH_VALUE_SIZE];
    const char *at = command + strspn(command, " \t");
    bool ok = *at != '\0';

    for (; ok && *at != '\0'; at += strspn(at, " \t")) {
        ok = next_word(&at, word);
        /* As in ssh, the program's own name is not expanded. */
        if (ok && list->count == 0)
            arguments_add(list, "%s", word);
        else if (ok)
            ok = expand_word(list, word, values);
    }
    return (ok && !list->failed) ||
           fi_failf(fault, FI_BAD_INPUT,
                    "cannot expand KnownHostsCommand \"%s\": it has an open quote, an unset "
                    "variable or a token other than %%" KNOWN_HOSTS_TOKENS,
                    fi_shown(command).text);
}

static bool run_users_command(pid_t ssh, char *const *values, struct fi_fault *fault)
{
    static struct ssh_settings settings;
    const char *const first_ssh = environment_value(SESSION_SSH_PID);
    const char *command = environment_value(SESSION_USER_KNOWN_HOSTS);
    struct arguments list = {0};
    uint64_t pid;

    if (first_ssh == NULL || !fi_span_number(fi_span_of(first_ssh), INT32_MAX, &pid) ||
        (pid_t)pid != ssh) {
        /* A jump host may have a command of its own, which only ssh can work out. */
        if (!ssh_settings_of(&settings, ssh, fault))
            return false;
        command = settings.known_hosts_command;
    }
    if (command == NULL || command[0] == '\0' || fi_span_is_caseless(fi_span_of(command), "none"))
        return true;
    if (known_hosts_expand(&list, command, values, fault) && list.items != NULL) {
        execv(list.items[0], list.items);
        fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot run KnownHostsCommand %s",
                      fi_shown(list.items[0]).text);
    }
    arguments_free(&list);
    return false;
}

static bool record(pid_t ssh, char *const *values, struct fi_fault *fault)
{
    struct destination destination = {.name = ""};

    if (strcmp(values[REASON], "ORDER") == 0)
        return true;
    fi_append(destination.name, sizeof destination.name, "%s", values[HOST]);
    /* A key that cannot be read leaves a void record: ssh goes on, and FaceIn will refuse. */
    if (!fi_ssh_fingerprint_base64(&destination.binding, fi_span_of(values[KEY])))
        destination.binding.present = false;
    return session_record(ssh, &destination, fault);
}

int run_known_hosts(const struct cli_call *call)
{
    const pid_t ssh = getppid();
    struct fi_fault fault;

    if ((size_t)call->argc != 1 + strlen(KNOWN_HOSTS_TOKENS) ||
        environment_value(SESSION_DIRECTORY) == NULL) {
        cli_warn("this program is started by 'facein ssh', not by hand");
        return CLI_MISUSED;
    }
    return cli_status(record(ssh, call->argv + 1, &fault) &&
                          run_users_command(ssh, call->argv + 1, &fault),
                      &fault);
}
