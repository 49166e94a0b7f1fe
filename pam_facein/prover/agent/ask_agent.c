/* Route agent: passing the challenge to the FaceIn agent on the user's own machine. */
#include "pam_facein/prover/agent/client.h"
#include "pam_facein/prover/operations.h"

#define MESSAGE_MAX (FI_LINE_SIZE + 64)

static struct fi_writer prove_message(uint8_t bytes[static MESSAGE_MAX], const char *challenge)
{
    struct fi_writer message = fi_writer_over(bytes, MESSAGE_MAX);

    fi_write_u8(&message, FI_AGENT_EXTENSION);
    fi_write_text(&message, FI_PREFIX_32, FI_AGENT_PROVE);
    fi_write_text(&message, FI_PREFIX_32, challenge);
    return message;
}

static struct fi_event refusal(struct agent_client *agent)
{
    const enum fi_reason reason = fi_reason_from_prover(fi_read_u8(&agent->reply));

    /* The far side's faults are not this machine's. */
    return fi_event_error(fi_reason_info(reason)->outcome == FI_OUTCOME_SYSTEM ? FI_AGENT_FAULT
                                                                               : reason);
}

struct fi_event operation_agent(const struct fi_request *request)
{
    struct agent_client agent;
    enum fi_reason reason;
    uint8_t bytes[MESSAGE_MAX];
    char challenge[FI_LINE_SIZE];

    if (!agent_open(&agent, request, &reason))
        return fi_event_error(reason);
    /* An empty challenge asks whether this is FaceIn's agent; no other learns the command. */
    struct fi_writer message = prove_message(bytes, "");
    if (agent_ask_briefly(&agent, &message) != FI_AGENT_SUCCESS)
        return fi_event_error(FI_NO_AGENT);
    if (!fi_challenge_format(&request->challenge, challenge))
        return fi_event_error(FI_SYSTEM_ERROR);
    message = prove_message(bytes, challenge);
    const uint8_t type = agent_ask(&agent, &message);
    if (type == FI_AGENT_EXTENSION_FAILURE)
        return refusal(&agent);

    struct fi_event proof = fi_event_of(FI_EVENT_PROOF);
    fi_read_text(&agent.reply, FI_PREFIX_32, proof.text, FI_LINE_SIZE);
    return type == FI_AGENT_SUCCESS && fi_read_done(&agent.reply) ? proof : agent_failure(&agent);
}
