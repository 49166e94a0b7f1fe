/* What a false window says to the module. */
#include "common/channel/window_call.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/support/fuzz.h"

#define PACKETS_MAX 8

static void count_lines(void *shown, const struct fi_event *event, const char *text)
{
    (void)event;
    REQUIRE(strstr(text, "Waiting for your approval") != NULL && ++*(int *)shown == 1);
}

/* The input is packets, each after its length in two bytes. */
PARSER('w', window_replies)
{
    struct fi_reader packets = as_reader(input);
    int shown = 0;
    const struct fi_dialogue dialogue = {.context = &shown, .show = count_lines};
    const struct fi_request request = {.operation = FI_OPERATION_PROVE,
                                       .credentials = &(struct fi_credentials){0}};
    const struct fi_window_call call = {&request, "", &dialogue};
    struct fi_event result = {0};
    int ends[2];

    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
    for (int i = 0; i < PACKETS_MAX && packets.left > 0 && !packets.failed; i++)
        REQUIRE(fi_packet_send(ends[0], fi_read_field(&packets, FI_PREFIX_16)));
    REQUIRE(shutdown(ends[0], SHUT_WR) == 0);
    struct link link = {.call = &call, .socket = ends[1], .deadline = fi_deadline_in(60000)};
    if (explained(await_turn(&link, &fault) && await_result(&link, &result, &fault)))
        REQUIRE(result.type == FI_EVENT_PROOF);
    else
        REQUIRE(fault.reason < FI_FIRST_LOCAL_REASON || fault.reason == FI_NO_WINDOW);
    close(ends[0]);
    close(ends[1]);
}
