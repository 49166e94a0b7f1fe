#include "pam_facein/prover/agent/client.h"

#include "common/base/clock.h"
#include "pam_facein/prover/sandbox.h"

/* A short wait, so that a desktop's own stuck agent does not keep sudo from the local key. */
#define BRIEF_MS 5000

bool agent_open(struct agent_client *agent, const struct fi_request *request,
                enum fi_reason *reason)
{
    *agent = (struct agent_client){.link.stop = FI_CHANNEL_FD,
                                   .deadline = fi_deadline_in(1000 * (int64_t)request->timeout)};
    *reason = FI_SYSTEM_ERROR;
    if (!sandbox_become_caller())
        return false;
    agent->link.socket = fi_agent_connect(request->socket);
    if (agent->link.socket < 0)
        *reason = FI_NO_AGENT;
    return agent->link.socket >= 0 && sandbox_enter();
}

static uint8_t ask(struct agent_client *agent, const struct fi_writer *message, int64_t deadline)
{
    static uint8_t bytes[FI_AGENT_MESSAGE_MAX];
    struct fi_writer reply = fi_writer_over(bytes, sizeof bytes);

    agent->link.deadline = deadline;
    if (message->failed ||
        !fi_agent_send(&agent->link, (struct fi_bytes){message->data, message->length}) ||
        !fi_agent_receive(&agent->link, &reply))
        return 0;
    agent->reply = fi_reader_over(bytes, reply.length);
    return fi_read_u8(&agent->reply);
}

uint8_t agent_ask_briefly(struct agent_client *agent, const struct fi_writer *message)
{
    return ask(agent, message, fi_deadline_in(fi_deadline_left(agent->deadline, BRIEF_MS)));
}

uint8_t agent_ask(struct agent_client *agent, const struct fi_writer *message)
{
    return ask(agent, message, agent->deadline);
}

struct fi_event agent_failure(const struct agent_client *agent)
{
    return fi_event_error(fi_deadline_passed(agent->deadline) ? FI_NO_TOUCH : FI_AGENT_FAULT);
}
