/* libfido2's input and output, over the descriptor that the broker opened. */
#ifndef FACEIN_PROVER_WORKER_HID_H
#define FACEIN_PROVER_WORKER_HID_H

#include <fido.h>

#include "common/channel/event.h"

#define REPORT_SIZE 65

/* The request last sent to the key. */
struct exchange {
    bool may_wait; /* it is of a kind for which a key waits for its holder */
    bool blinked;
    bool cancelled;
    int64_t slow_after;
};

/* What the HID layer has seen, which libfido2 would report as one general error or not at all. */
struct link {
    fido_dev_t *owner;
    int device;
    int broker;
    uint32_t channel_id;
    uint8_t nonce[8]; /* of our request for a channel */
    struct exchange exchange;
    bool broken;
    enum fi_reason trouble;
    bool cue_when_blinking;
    bool probing;
    bool may_be_locked; /* it has a screen on which to ask for its own PIN */
    bool held;          /* the key has kept a probe waiting, as a locked one does */

    /* The key's reply to getInfo: libfido2 keeps little of it, and asking again takes 40 ms. */
    uint8_t info_frames[2048];
    struct fi_writer info;
    bool recording;
    struct fi_reader replay;

    /* A request that was sent early. The reply waits in the kernel until libfido2 asks again. */
    bool sending_ahead;
    bool sent_ahead;
    uint8_t ahead[REPORT_SIZE];
};

/* Discards the reports that the descriptor has gathered. NULL on failure. */
struct link *link_attach(fido_dev_t *device, int fd, int broker);

#endif
