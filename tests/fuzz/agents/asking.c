/* The prover's two agent routes, with the fuzzer as the agent. */
#include <fcntl.h>
#include <unistd.h>

#include "common/channel/agent_wire.h"
#include "common/formats/ssh_key.h"
#include "pam_facein/prover/operations.h"
#include "pam_facein/prover/sandbox.h"
#include "tests/fuzz/support/fuzz.h"
#include "tests/unit/support/forge.h"

static int agent = -1;

/* The real sandbox would confine the fuzzer too. */
bool sandbox_become_caller(void)
{
    return true;
}

bool sandbox_enter(void)
{
    return true;
}

int __wrap_fi_agent_connect(const char *path)
{
    return path[0] != '\0' ? agent : -1;
}

bool __wrap_fi_event_send(int channel, const struct fi_event *event)
{
    REQUIRE(channel == FI_CHANNEL_FD && event->type == FI_EVENT_TOUCH && event->credential == 0);
    return true;
}

/* The prover gives up once FI_CHANNEL_FD is readable, so a silent pipe stands there meanwhile. */
static struct fi_event ask(struct fi_event (*operation)(const struct fi_request *request),
                           struct forge *forge, struct fi_span replies)
{
    const struct fi_credentials credentials = {&forge->signer.credential, 1};
    const struct fi_request request = {.timeout = 600,
                                       .challenge = forge->challenge,
                                       .socket = "/agent",
                                       .credentials = &credentials};
    const int occupant = fcntl(FI_CHANNEL_FD, F_DUPFD, FI_CHANNEL_FD + 1);
    int silent[2];

    REQUIRE(dup2(STDERR_FILENO, FI_CHANNEL_FD) >= 0 && pipe(silent) == 0);
    agent = as_socket(replies);
    REQUIRE(dup2(silent[0], FI_CHANNEL_FD) >= 0);
    const struct fi_event result = operation(&request);
    REQUIRE(occupant < 0 ? close(FI_CHANNEL_FD) == 0
                         : dup2(occupant, FI_CHANNEL_FD) >= 0 && close(occupant) == 0);
    close(silent[0]);
    close(silent[1]);
    close(agent);
    REQUIRE(result.type == FI_EVENT_PROOF ||
            (result.type == FI_EVENT_ERROR && result.reason < FI_FIRST_LOCAL_REASON));
    return result;
}

PARSER('f', replies_of_a_facein_agent)
{
    struct forge forge = {.challenge = {.user = "alice"}};
    const struct fi_event result = ask(operation_agent, &forge, input);

    if (result.type == FI_EVENT_PROOF)
        REQUIRE(strlen(result.text) < FI_LINE_SIZE &&
                memmem(input.text, input.length, result.text, strlen(result.text)) != NULL);
    else
        REQUIRE(fi_reason_info(result.reason)->outcome != FI_OUTCOME_SYSTEM);
}

/* The key signs nothing here, so no reply can make a proof. */
static void ask_stock_agent(const struct fi_suite *suite, struct fi_span input, bool listed)
{
    struct forge forge = forge_new(suite);
    uint8_t blob_bytes[FI_SK_BLOB_MAX];
    struct fi_writer blob = fi_writer_over(blob_bytes, sizeof blob_bytes);
    const size_t size = input.length + 2 * sizeof blob_bytes;
    struct fi_writer replies = fi_writer_over(fuzz_allocate(size), size);

    if (listed) {
        fi_sk_write(&blob, &forge.signer.credential);
        fi_write_u32(&replies, (uint32_t)blob.length + 13);
        fi_write_u8(&replies, FI_AGENT_IDENTITIES);
        fi_write_u32(&replies, 1);
        fi_write_field(&replies, FI_PREFIX_32, blob.data, blob.length);
        fi_write_text(&replies, FI_PREFIX_32, "");
        fi_write_u32(&replies, (uint32_t)input.length);
    }
    fi_write_raw(&replies, input.text, input.length);
    const struct fi_span stream = {(const char *)replies.data, replies.length};
    REQUIRE(ask(operation_ssh_agent, &forge, stream).type == FI_EVENT_ERROR);
}

PARSER('o', replies_of_a_stock_agent)
{
    ask_stock_agent(&fi_eddsa, input, false);
}

PARSER('p', p256_signature_reply)
{
    ask_stock_agent(&fi_es256, input, true);
}

PARSER('e', ed25519_signature_reply)
{
    ask_stock_agent(&fi_eddsa, input, true);
}
