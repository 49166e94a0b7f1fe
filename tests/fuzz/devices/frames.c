/* What a USB device says before libfido2 sees it: its descriptor, and its frames. */
#include "pam_facein/prover/worker/hid.c" // NOLINT(bugprone-suspicious-include)

#include <sys/socket.h>

#include "pam_facein/prover/broker/devices.h"
#include "tests/fuzz/support/fuzz.h"

#define FRAMES_MAX 48

PARSER('d', report_descriptor)
{
    if (device_descriptor_is_fido(as_bytes(input)))
        REQUIRE(memmem(input.text, input.length, "\xd0\xf1", 2) != NULL);
}

static void ask_for_info(struct link *link)
{
    static const uint8_t report[1 + FRAME_SIZE] = {0, 0, 0, 0, 1, FRAME_CBOR, 0, 1, CTAP_GET_INFO};

    link_write(link, report, sizeof report);
}

/* The frames of a reply to getInfo are given again unchanged, and without asking the key. */
PARSER('f', frames)
{
    uint8_t frames[FRAMES_MAX][FRAME_SIZE], again[FRAME_SIZE];
    struct fi_reader stream = as_reader(input);
    int device[2], broker[2];
    size_t count = 0;

    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, device) == 0);
    REQUIRE(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, broker) == 0);
    struct link link = {.device = device[0], .broker = broker[0], .cue_when_blinking = true};
    link.info = fi_writer_over(link.info_frames, sizeof link.info_frames);
    for (size_t i = 0; i < FRAMES_MAX - 1 && stream.left >= FRAME_SIZE; i++)
        REQUIRE(fi_packet_send(device[1], fi_read_view(&stream, FRAME_SIZE)));
    REQUIRE(shutdown(device[1], SHUT_WR) == 0);
    ask_for_info(&link);
    while (link_read(&link, frames[count], FRAME_SIZE, 0) == FRAME_SIZE)
        count++;
    REQUIRE(link.trouble == FI_KEY_UNPLUGGED || link.trouble == FI_KEY_BUSY);
    ask_for_info(&link);
    for (size_t i = 0; i < count && !link.info.failed; i++)
        REQUIRE(link_read(&link, again, FRAME_SIZE, 0) == FRAME_SIZE &&
                memcmp(again, frames[i], FRAME_SIZE) == 0);
    REQUIRE(link_read(&link, again, FRAME_SIZE, 0) < 0);
    for (size_t i = 0; i < 2; i++)
        REQUIRE(close(device[i]) == 0 && close(broker[i]) == 0);
}
