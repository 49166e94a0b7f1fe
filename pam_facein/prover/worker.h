/* The sandboxed process that talks to one key. Everything that parses a key's reply runs here. */
#ifndef FACEIN_PROVER_WORKER_H
#define FACEIN_PROVER_WORKER_H

#include <fido.h>

#include "common/event.h"
#include "common/proof.h"

/* What the HID layer has seen, which libfido2 would report as one general error or not at all. */
struct link {
    int device;
    int broker;
    uint32_t channel_id;
    uint8_t nonce[8]; /* of our request for a channel */
    bool broken;
    enum fi_reason trouble;
    bool cue_when_blinking;

    /* The key's reply to getInfo: libfido2 keeps little of it, and asking again takes 40 ms. */
    uint8_t info_frames[2048];
    struct fi_writer info;
    bool recording;
    struct fi_reader replay;
};

struct worker {
    const struct fi_request *request;
    struct link *link;
    fido_dev_t *device;
    bool pin_follows;
    uint8_t found;                   /* an index into the request's credentials, or FI_UNKNOWN */
    bool guessed;                    /* see FI_KEY_MAY_HIDE */
    struct fi_credential credential; /* that one, with the handle of a resident one filled in */
};

/* Reports on the key to the broker, awaits one command, carries it out and exits. */
_Noreturn void worker_main(int device, int broker, const struct fi_request *request,
                           bool pin_follows);

bool must_verify(const struct fi_request *request, uint8_t credential);
/* FI_UNKNOWN if the key will not say. */
uint8_t worker_pin_tries(const struct worker *worker);
/* The event for a libfido2 error. */
struct fi_event worker_failure(const struct worker *worker, int error);

/* worker_hid.c */
struct link *link_attach(fido_dev_t *device, int fd, int broker);

/* worker_probe.c: sets found, guessed and credential. False if the key failed. */
FI_CHECKED bool worker_probe(struct worker *worker, enum fi_reason *reason);
/* Whether a key might hold the credential and yet deny it until its holder is verified. */
bool may_be_hidden(const struct fi_credential *credential);

/* worker_sign.c. NULL on failure. */
fido_assert_t *assertion_request(const char *rp_id, const struct fi_message *message);
FI_CHECKED bool assertion_read(struct fi_assertion *out, const fido_assert_t *reply, size_t index);
/* The PIN may be NULL. */
struct fi_event worker_sign(struct worker *worker, const char *pin, bool fingerprint);

/* worker_create.c */
struct fi_event worker_create(struct worker *worker, const char *pin, bool fingerprint);

#endif
