/* Talking to an agent whose socket, and every byte of whose replies, the caller controls. */
#ifndef FACEIN_PROVER_AGENT_CLIENT_H
#define FACEIN_PROVER_AGENT_CLIENT_H

#include "common/channel/agent_wire.h"
#include "common/channel/event.h"

struct agent_client {
    struct fi_agent_link link;
    int64_t deadline; /* the request's timeout */
    struct fi_reader reply;
};

/* Connects with the rights of who ran sudo or su, then enters the sandbox. */
FI_CHECKED bool agent_open(struct agent_client *agent, const struct fi_request *request,
                           enum fi_reason *reason);
/* Each gives the reply's type, or 0 if none came. The first is for what needs no person. */
uint8_t agent_ask_briefly(struct agent_client *agent, const struct fi_writer *message);
uint8_t agent_ask(struct agent_client *agent, const struct fi_writer *message);
/* The failure for a reply to agent_ask that was none of those expected. */
struct fi_event agent_failure(const struct agent_client *agent);

#endif
