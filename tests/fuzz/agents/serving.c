/* The agent that 'facein ssh' forwards, with the fuzzer as the server that it is forwarded to. */
#include <sodium.h>
#include <unistd.h>

#include "common/channel/agent_wire.h"
#include "pam_facein/cli/ssh/agent.h"
#include "pam_facein/cli/ssh/consent.h"
#include "tests/fuzz/support/fuzz.h"

#define HOST_KEY "\0\0\0\x0bssh-ed25519\0\0\0\x03key"
#define MESSAGES_MAX 16 /* nobody reads the replies meanwhile */

static size_t consents_asked;

bool __wrap_session_destination(pid_t ssh, struct destination *destination, struct fi_fault *cause)
{
    (void)ssh, (void)cause;
    *destination = (struct destination){.binding.present = true};
    return crypto_hash_sha256(destination->binding.fingerprint, (const uint8_t *)HOST_KEY,
                              sizeof HOST_KEY - 1) == 0;
}

bool __wrap_consent_prove(const struct remote_request *remote, struct fi_event *proof,
                          struct fi_fault *cause)
{
    consents_asked++;
    return remote->challenge.length % 2 == 0 ? fi_append(proof->text, sizeof proof->text, "proof")
                                             : fi_fail(cause, FI_NO_MEMORY);
}

static bool is_extension(struct fi_reader *message, const char *name)
{
    return fi_read_u8(message) == FI_AGENT_EXTENSION &&
           fi_bytes_equal(fi_read_field(message, FI_PREFIX_32), fi_bytes_of(name));
}

struct tally {
    size_t messages;
    size_t entitled; /* requests for a proof after the server's own bind, and before any other */
};

/* Also cuts the input after MESSAGES_MAX messages. */
static struct tally tally_of(struct fi_span *input)
{
    struct fi_reader stream = as_reader(*input);
    struct tally tally = {0};
    bool pinned = false;

    for (; tally.messages < MESSAGES_MAX; tally.messages++) {
        const struct fi_bytes bytes = fi_read_field(&stream, FI_PREFIX_32);
        struct fi_reader bind = fi_reader_over(bytes.data, bytes.length);
        struct fi_reader prove = bind;

        if (bytes.length == 0)
            return tally;
        if (is_extension(&bind, FI_AGENT_BIND))
            pinned = tally.messages == 0 && bytes.data[bytes.length - 1] == 1 &&
                     memmem(bytes.data, bytes.length, "key", 3) != NULL;
        tally.entitled += pinned && is_extension(&prove, FI_AGENT_PROVE);
    }
    input->length -= stream.left;
    return tally;
}

PARSER('s', requests_to_our_agent)
{
    const struct tally tally = tally_of(&input);
    const int peer = as_socket(input);

    consents_asked = 0;
    agent_serve(peer, 1, "");
    REQUIRE(consents_asked <= tally.entitled);

    const struct fi_bytes sent = socket_replies();
    struct fi_reader replies = fi_reader_over(sent.data, sent.length);
    for (size_t i = 0; i < tally.messages; i++) {
        const struct fi_bytes reply = fi_read_field(&replies, FI_PREFIX_32);
        REQUIRE(reply.length > 0 && reply.data[0] != FI_AGENT_SIGNATURE);
    }
    REQUIRE(fi_read_done(&replies));
    close(peer);
}
