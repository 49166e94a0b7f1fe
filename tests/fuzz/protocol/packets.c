/* Events and requests: what is accepted can be sent on, and arrives the same. */
#include <sys/socket.h>
#include <unistd.h>

#include "common/channel/prompts.h"
#include "tests/fuzz/support/fuzz.h"

#define PACKETS_MAX 8

PARSER('v', event)
{
    uint8_t bytes[2 * FI_CREDENTIAL_LINE_SIZE];
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);
    struct fi_event event;
    int ends[2];

    if (!fi_event_decode(&event, as_bytes(input)))
        return;
    REQUIRE(is_harmless(fi_sentence_for(&event, NULL, "a login").text));
    REQUIRE(fi_reason_from_prover(event.reason) < FI_FIRST_LOCAL_REASON);
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0 && fi_event_send(ends[0], &event));
    REQUIRE(fi_packet_receive(ends[1], &packet, 0) == FI_RECEIVED);
    REQUIRE(fi_bytes_equal(as_bytes(input), (struct fi_bytes){bytes, packet.length}));
    close(ends[0]);
    close(ends[1]);
}

static void require_resendable(const struct fi_request *request, const int ends[static 2])
{
    struct fi_credentials credentials = {0};
    struct fi_request again;

    REQUIRE(fi_request_send(ends[1], request) && fi_request_receive(ends[0], &again, &credentials));
    REQUIRE(again.operation == request->operation && again.channel == request->channel &&
            again.pin_mode == request->pin_mode && again.timeout == request->timeout &&
            again.wait == request->wait && again.suite == request->suite &&
            strcmp(again.socket, request->socket) == 0);
    REQUIRE(memcmp(&again.binding, &request->binding, sizeof again.binding) == 0);
    REQUIRE(memcmp(again.challenge.nonce, request->challenge.nonce, FI_NONCE_SIZE) == 0);
    REQUIRE(credentials.count == request->credentials->count);
    for (size_t i = 0; i < credentials.count; i++)
        REQUIRE(credentials_equal(&credentials.items[i], &request->credentials->items[i]));
    fi_credentials_free(&credentials);
}

/* The input is packets, each after its length in two bytes. */
PARSER('r', request)
{
    struct fi_reader packets = as_reader(input);
    struct fi_credentials credentials = {0};
    struct fi_request request;
    int ends[2];

    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    for (int i = 0; i < PACKETS_MAX && packets.left > 0 && !packets.failed; i++)
        REQUIRE(fi_packet_send(ends[0], fi_read_field(&packets, FI_PREFIX_16)));
    REQUIRE(shutdown(ends[0], SHUT_WR) == 0);
    if (fi_request_receive(ends[1], &request, &credentials))
        require_resendable(&request, ends);
    fi_credentials_free(&credentials);
    close(ends[0]);
    close(ends[1]);
}
