/* Route ssh-agent: an OpenSSH sk key in a stock agent signs, and the proof is made here. */
#include <sodium.h>

#include "common/formats/ssh_key.h"
#include "common/proof/proof.h"
#include "pam_facein/prover/agent/client.h"
#include "pam_facein/prover/operations.h"

#define DER_SEQUENCE 0x30
#define DER_INTEGER 0x02
#define SIGNATURE_MAX 80

/* The index of the first of the agent's keys that is among the credentials, or FI_UNKNOWN. */
static uint8_t find_identity(struct fi_reader *reply, const struct fi_credentials *credentials)
{
    for (uint32_t left = fi_read_u32(reply); left > 0 && !reply->failed; left--) {
        const struct fi_bytes offered = fi_read_field(reply, FI_PREFIX_32);

        fi_read_field(reply, FI_PREFIX_32); /* its comment */
        for (size_t i = 0; i < credentials->count; i++) {
            uint8_t bytes[FI_SK_BLOB_MAX];
            struct fi_writer blob = fi_writer_over(bytes, sizeof bytes);

            fi_sk_write(&blob, &credentials->items[i]);
            if (fi_bytes_equal(offered, (struct fi_bytes){bytes, blob.length}))
                return (uint8_t)i;
        }
    }
    return FI_UNKNOWN;
}

/* SSH's r and s have the digits of DER's integers, under other length prefixes. */
static void write_der(struct fi_writer *out, struct fi_bytes ssh_form)
{
    struct fi_reader reader = fi_reader_over(ssh_form.data, ssh_form.length);
    const struct fi_bytes r = fi_read_field(&reader, FI_PREFIX_32);
    const struct fi_bytes s = fi_read_field(&reader, FI_PREFIX_32);

    fi_write_u8(out, DER_SEQUENCE);
    fi_write_u8(out, (uint8_t)(r.length + s.length + 4));
    fi_write_u8(out, DER_INTEGER);
    fi_write_field(out, FI_PREFIX_8, r.data, r.length);
    fi_write_u8(out, DER_INTEGER);
    fi_write_field(out, FI_PREFIX_8, s.data, s.length);
    out->failed = out->failed || !fi_read_done(&reader);
}

static struct fi_event prove(const struct fi_request *request,
                             const struct fi_credential *credential, struct fi_reader *reply)
{
    const struct fi_bytes whole = fi_read_field(reply, FI_PREFIX_32);
    struct fi_reader reader = fi_reader_over(whole.data, whole.length);
    const struct fi_suite *const suite = fi_sk_suite(fi_read_field(&reader, FI_PREFIX_32));
    struct fi_assertion assertion = {.signature = fi_read_field(&reader, FI_PREFIX_32)};
    uint8_t bytes[SIGNATURE_MAX];
    struct fi_writer der = fi_writer_over(bytes, sizeof bytes);
    struct fi_event event = fi_event_of(FI_EVENT_PROOF);
    struct fi_proof proof;

    assertion.flags = fi_read_u8(&reader);
    assertion.counter = fi_read_u32(&reader);
    if (suite == &fi_es256) {
        write_der(&der, assertion.signature);
        assertion.signature = (struct fi_bytes){bytes, der.length};
    }
    if (!fi_read_done(reply) || !fi_read_done(&reader) || der.failed || suite != credential->suite)
        event = fi_event_error(FI_AGENT_FAULT);
    else if (!fi_proof_make(&proof, credential, &request->challenge, &request->binding,
                            &assertion) ||
             !fi_proof_format(&proof, event.text))
        event = fi_event_error(FI_BAD_SIGNATURE);
    sodium_memzero(bytes, sizeof bytes);
    return event;
}

static struct fi_event sign(struct agent_client *agent, const struct fi_request *request,
                            const struct fi_credential *credential)
{
    uint8_t blob_bytes[FI_SK_BLOB_MAX];
    uint8_t bytes[FI_SK_BLOB_MAX + FI_MESSAGE_SIZE + 16];
    struct fi_writer blob = fi_writer_over(blob_bytes, sizeof blob_bytes);
    struct fi_writer question = fi_writer_over(bytes, sizeof bytes);
    struct fi_message message;

    if (!fi_message_build(&message, &request->challenge, &request->binding))
        return fi_event_error(FI_SYSTEM_ERROR);
    fi_sk_write(&blob, credential);
    fi_write_u8(&question, FI_AGENT_SIGN);
    fi_write_field(&question, FI_PREFIX_32, blob_bytes, blob.length);
    fi_write_field(&question, FI_PREFIX_32, message.bytes, sizeof message.bytes);
    fi_write_u32(&question, 0);
    const uint8_t type = agent_ask(agent, &question);
    if (type == FI_AGENT_SIGNATURE)
        return prove(request, credential, &agent->reply);
    return type == FI_AGENT_FAILURE ? fi_event_error(FI_REFUSED) : agent_failure(agent);
}

struct fi_event operation_ssh_agent(const struct fi_request *request)
{
    uint8_t list = FI_AGENT_LIST;
    const struct fi_writer question = {.data = &list, .capacity = 1, .length = 1};
    struct fi_event cue = fi_event_of(FI_EVENT_TOUCH);
    struct agent_client agent;
    enum fi_reason reason;

    if (!agent_open(&agent, request, &reason))
        return fi_event_error(reason);
    if (agent_ask_briefly(&agent, &question) != FI_AGENT_IDENTITIES)
        return fi_event_error(FI_NO_AGENT);
    cue.credential = find_identity(&agent.reply, request->credentials);
    if (cue.credential == FI_UNKNOWN)
        return fi_event_error(FI_NO_AGENT);
    fi_event_send(FI_CHANNEL_FD, &cue);
    return sign(&agent, request, &request->credentials->items[cue.credential]);
}
