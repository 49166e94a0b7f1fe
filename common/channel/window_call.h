/*
 * Asking the user's window to be the prover; see facein-protocol(7). Any process of the user's can
 * pose as the window, so nothing that it says is trusted, and none of its text is shown.
 */
#ifndef FACEIN_CHANNEL_WINDOW_CALL_H
#define FACEIN_CHANNEL_WINDOW_CALL_H

#include "common/channel/prover_call.h"
#include "common/system/trusted_file.h"

#define FI_WINDOW_VERSION 1
#define FI_WINDOW_NOTE_SIZE 4096
/* How often a window that keeps a caller waiting says so again, to show that it has not hung. */
#define FI_WINDOW_PULSE_MS 5000

/* What the window says, after its version, before the caller has said anything. */
enum fi_window_word {
    FI_WINDOW_GO = 1,
    FI_WINDOW_WAIT = 2,    /* another word follows */
    FI_WINDOW_AWAY = 3,    /* nobody can see its dialogs */
    FI_WINDOW_REFUSED = 4, /* with a request ahead of this one */
    FI_WINDOW_FLOODED = 5,
};

struct fi_window_call {
    const struct fi_request *request;
    const char *note; /* what to show of a request that has no long challenge, or "" */
    /* Its show is called once at most, with a line that sends the person to the window. */
    const struct fi_dialogue *dialogue;
};

struct fi_path fi_window_directory(uid_t uid);
struct fi_path fi_window_socket(uid_t uid);
bool fi_window_answers(uid_t uid);
/*
 * Like fi_prover_call, but the whole of it takes no longer than the request's timeout. After
 * FI_NO_WINDOW the person has seen nothing, and can be asked in another way.
 */
FI_CHECKED bool fi_window_call(const struct fi_window_call *call, struct fi_event *result,
                               struct fi_fault *fault);

#endif
