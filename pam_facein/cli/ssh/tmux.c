/* facein-tmux: says where the client of a tmux pane sits. It has the user's own rights alone. */
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "common/system/process.h"
#include "common/system/seat.h"
#include "pam_facein/cli/commands.h"
#include "pam_facein/cli/machine/program.h"

#define NESTING_MAX 4

/* TMUX is "SOCKET,PID,SESSION", and the socket's path may hold commas of its own. */
static bool socket_of(const char *server, char socket[static FI_SEAT_TEXT_SIZE])
{
    if (!fi_span_copy(fi_span_of(server), socket, FI_SEAT_TEXT_SIZE))
        return false;
    for (int field = 0; field < 2; field++) {
        char *const comma = strrchr(socket, ',');

        if (comma == NULL)
            return false;
        *comma = '\0';
    }
    return true;
}

/*
 * Of the session's clients, tmux names the one that was last typed at. If the session has none, it
 * names another session's, which is no use. Gives 0 for none.
 */
static pid_t client_of(const char *server, const char *pane)
{
    char socket[FI_SEAT_TEXT_SIZE];
    const char *const command[] = {"tmux", "-S", socket, "display-message",
                                   "-p",   "-t", pane,   "#{?session_attached,#{client_pid},}",
                                   NULL};
    struct fi_file output = {0};
    struct fi_fault ignored;
    uint64_t pid = 0;

    const bool found = pane[0] == '%' && socket_of(server, socket) &&
                       program_run(command, &output, &ignored) &&
                       fi_span_number(fi_span_trim(fi_file_span(&output)), INT_MAX, &pid);
    fi_file_free(&output);
    return found ? (pid_t)pid : 0;
}

/* A client may itself run in another tmux. */
static pid_t outermost(pid_t client)
{
    char server[FI_SEAT_TEXT_SIZE], pane[FI_SEAT_TEXT_SIZE];

    for (int depth = 0; depth < NESTING_MAX; depth++) {
        const bool nested = fi_process_value(client, "TMUX", server, sizeof server) &&
                            fi_process_value(client, "TMUX_PANE", pane, sizeof pane);
        const pid_t outer = nested ? client_of(server, pane) : 0;

        if (outer == 0)
            break;
        client = outer;
    }
    return client;
}

int run_tmux(const struct cli_call *call)
{
    char agent[FI_SEAT_TEXT_SIZE];

    if (call->argc != 3) {
        cli_warn("this program is started by pam_facein and facein, not by hand");
        return CLI_MISUSED;
    }
    const pid_t inner = client_of(call->argv[1], call->argv[2]);
    if (inner == 0)
        return CLI_FAILED;
    const pid_t client = outermost(inner);
    /* Of another account's client, or one that has just gone, nothing can be told. */
    if (fi_process_file(client, "environ", agent, sizeof agent).length == 0)
        return CLI_FAILED;
    printf("%s %s", fi_process_is_remote(client) ? FI_SEAT_REMOTE : FI_SEAT_LOCAL,
           fi_process_value(client, "SSH_AUTH_SOCK", agent, sizeof agent) ? agent : "");
    return CLI_OK;
}
