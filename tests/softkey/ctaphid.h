/* CTAPHID: channels and framing between a transport and the two authenticators. */
#ifndef SOFTKEY_CTAPHID_H
#define SOFTKEY_CTAPHID_H

#include "transport.h"

_Noreturn void ctaphid_serve(const struct transport *chosen);

/* For a command that waits for the user: send a keepalive, and turn other channels away. */
void ctaphid_ask_for_touch(void);
bool ctaphid_cancelled_within(int milliseconds);

#endif
