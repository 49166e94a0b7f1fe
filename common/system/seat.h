/*
 * Where the person is. A shell in tmux keeps the environment of whichever connection started it,
 * so there it is the attached client that tells. All of it is a hint that a user can forge.
 */
#ifndef FACEIN_SYSTEM_SEAT_H
#define FACEIN_SYSTEM_SEAT_H

#include <sys/types.h>

#include "common/base/text.h"

/* facein-tmux prints one of these, a blank, and the client's SSH_AUTH_SOCK if it has one. */
#define FI_SEAT_LOCAL "local"
#define FI_SEAT_REMOTE "remote"
#define FI_SEAT_TEXT_SIZE 256

/* With no client, as after {0}, the functions below go by this process. */
struct fi_seat {
    bool has_client;
    bool remote;
    char agent[FI_SEAT_TEXT_SIZE];
};

/*
 * Finds the client of a pane, given the values of TMUX and TMUX_PANE, or NULL. Both are the user's
 * to choose, so a helper with that user's ids does all the opening and running; root gets none.
 */
void fi_seat_find(struct fi_seat *seat, const char *server, const char *pane, uid_t uid, gid_t gid);

/* The path of the agent's socket, or "". */
const char *fi_seat_agent(const struct fi_seat *seat);
bool fi_seat_is_remote(const struct fi_seat *seat);
/* Whether it is a session of sshd's that was given no agent socket. */
bool fi_seat_lacks_agent(const struct fi_seat *seat);

#endif
