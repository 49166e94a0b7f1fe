/*
 * facein-askpass: ssh hands it every prompt. It answers FaceIn's challenge, and takes the rest to
 * the user as ssh itself would have.
 */
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/channel/prompts.h"
#include "common/system/turn.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/ssh/connection_watch.h"
#include "pam_facein/cli/ssh/consent.h"
#include "pam_facein/cli/ssh/give_up.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/terminal.h"

#define PROMPT_SIZE 8192
#define REPLY_SIZE 1024

/* ssh starts a prompt with "(user@host) " exactly when the server wrote the rest. */
static bool is_servers(const char *prompt)
{
    return prompt[0] == '(';
}

/* Marks a server's later lines, so that none passes for one of FaceIn's. */
static void clean(char out[static PROMPT_SIZE], struct fi_span text, bool from_server)
{
    out[0] = '\0';
    for (bool more = true; more;) {
        char escaped[PROMPT_SIZE / 4];
        struct fi_span line;

        more = fi_span_split(&text, '\n', &line);
        if (line.length > 0 && line.text[line.length - 1] == '\r')
            line.length--;
        if (!fi_printable(line) || !fi_span_copy(line, escaped, sizeof escaped))
            fi_escape(escaped, sizeof escaped, line, "");
        fi_append(out, PROMPT_SIZE, "%s%s", escaped, !more ? "" : from_server ? "\n> " : "\n");
    }
}

/*
 * ssh's own rule, and no wider: the reply may go to the server, and a script that was set only to
 * supply the PIN would give it to any prompt.
 */
static bool ssh_would_use_askpass(void)
{
    const char *const value = environment_value(SESSION_USER_REQUIRE);
    const struct fi_span require = fi_span_of(value != NULL ? value : "");

    return fi_span_is_caseless(require, "force") ||
           (desktop_present() && !fi_span_is_caseless(require, "never") &&
            (fi_span_is_caseless(require, "prefer") || !terminal_present()));
}

static bool ask_on_terminal(const char *prompt, const char *shown, const char *kind)
{
    const bool echo = !is_servers(prompt) &&
                      (strstr(prompt, "(yes/no") != NULL || strstr(prompt, "Please type") != NULL);
    char reply[REPLY_SIZE];
    struct fi_fault fault;

    if (kind != NULL && strcmp(kind, "confirm") == 0)
        return terminal_confirm(shown, false);
    if (is_servers(prompt) && !terminal_present())
        give_up_on_question(getppid());
    const bool ok = terminal_read(shown, echo, reply, sizeof reply, &fault);
    if (ok)
        dprintf(STDOUT_FILENO, "%s\n", reply);
    sodium_memzero(reply, sizeof reply);
    return ok;
}

static int relay(const char *prompt)
{
    const char *const kind = environment_value("SSH_ASKPASS_PROMPT");
    struct fi_turn turn = {0};
    char shown[PROMPT_SIZE];
    struct fi_fault fault;

    clean(shown, fi_span_of(prompt), is_servers(prompt));
    if (ssh_would_use_askpass()) {
        const char *const chosen = environment_value(SESSION_USER_ASKPASS);
        const char *const program = chosen != NULL ? chosen : "ssh-askpass";
        execlp(program, program, shown, (char *)NULL);
        return cli_status(
            fi_fail_errno(&fault, FI_SYSTEM_ERROR, "cannot run %s", fi_shown(program).text),
            &fault);
    }
    if (kind != NULL && strcmp(kind, "none") == 0) {
        terminal_tell(shown);
        return CLI_OK;
    }
    const bool ok = fi_turn_take(&turn, NULL, NULL) && ask_on_terminal(prompt, shown, kind);
    fi_turn_end(&turn);
    return ok ? CLI_OK : CLI_FAILED;
}

/* Older servers put the messages of earlier modules in front of the prompt. */
static void show_earlier_lines(const char *prompt, const char *challenge)
{
    const char *const end = memrchr(prompt, '\n', (size_t)(challenge - prompt));
    char shown[PROMPT_SIZE];

    if (end == NULL)
        return;
    clean(shown, (struct fi_span){prompt, (size_t)(end - prompt)}, true);
    terminal_tell(shown);
}

/* The key is there, and the server's next challenge is another chance. */
static bool may_pass(enum fi_reason reason)
{
    return reason == FI_PIN_WRONG || reason == FI_FINGERPRINT_WRONG || reason == FI_NO_TOUCH ||
           reason == FI_KEY_BUSY;
}

static int answer(const char *prompt, struct fi_span challenge)
{
    struct connection_watch watch;
    struct fi_event proof;
    struct fi_fault fault;

    connection_watch_start(&watch);
    const struct remote_request remote = {FI_ROUTE_SSH, watch.ssh, challenge, connection_watch_lost,
                                          &watch};
    show_earlier_lines(prompt, challenge.text);
    if (consent_prove(&remote, &proof, &fault))
        return puts(proof.text) >= 0 ? CLI_OK : CLI_FAILED;
    if (!may_pass(fault.reason) && fault.reason != FI_CANCELLED)
        give_up_on_challenge(watch.ssh,
                             strstr(prompt, FI_LOGIN_KEY_REQUIRED FI_LOGIN_PROMPT) != NULL);
    /* Upon a failure ssh sends an empty answer, which skips to the server's next module. */
    return CLI_FAILED;
}

int run_askpass(const struct cli_call *call)
{
    if (call->argc != 2 || environment_value(SESSION_DIRECTORY) == NULL) {
        cli_warn("this program is started by 'facein ssh', not by hand");
        return CLI_MISUSED;
    }
    /* No prompt may outlast the ssh that asked. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    session_join();
    const char *const prompt = call->argv[1];
    const struct fi_span challenge = fi_prompt_challenge(fi_span_of(prompt));
    return is_servers(prompt) && challenge.length > 0 ? answer(prompt, challenge) : relay(prompt);
}
