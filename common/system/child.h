/* A child process and the packet socket to it. Nothing here raises a signal or blocks for long. */
#ifndef FACEIN_SYSTEM_CHILD_H
#define FACEIN_SYSTEM_CHILD_H

#include <sys/types.h>

#include "common/base/reason.h"
#include "common/base/wire.h"

#define FI_CHANNEL_FD 3 /* where a spawned child finds its end of the socket */

struct fi_child {
    pid_t pid;
    int channel; /* -1 if there is no child */
};

enum fi_receipt {
    FI_RECEIVED_NOTHING, /* yet */
    FI_RECEIVED_END,     /* the peer is gone, or sent what it must not */
    FI_RECEIVED,
};

/* Starts a program with an empty environment, default signals and no other descriptor of ours. */
FI_CHECKED bool fi_child_spawn(struct fi_child *child, const char *path, struct fi_fault *fault);
/* Tells the child to go, by closing our direction of the socket. */
void fi_child_dismiss(const struct fi_child *child);
/* Dismisses the child, kills it if it outstays the grace, and reaps it. */
void fi_child_end(struct fi_child *child, int grace_milliseconds);

/* Whether Ctrl-C is pending, which is all that shows of it while sudo authenticates. */
bool fi_interrupted(void *unused);

FI_CHECKED bool fi_packet_send(int channel, struct fi_bytes packet);
/* Fills an empty writer with one packet. A packet that does not fit is FI_RECEIVED_END. */
enum fi_receipt fi_packet_receive(int channel, struct fi_writer *packet, int wait_milliseconds);

#endif
