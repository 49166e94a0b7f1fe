/*
 * The sandboxed process that talks to one key. Everything that parses a key's reply runs here.
 *
 * It reports FI_EVENT_KEY and awaits a command: FI_EVENT_TOUCH, _FINGERPRINT, _PIN or _NEW_PIN. It
 * exits with the result, unless that is a better FI_EVENT_KEY or the error FI_PIN_NEEDED, after
 * which it awaits another. On the way it may send FI_EVENT_PLUG_IN if the key seems locked,
 * FI_EVENT_OFFER_PIN with the least length of a PIN, FI_EVENT_STORED, and FI_EVENT_TOUCH when the
 * key blinks. FI_EVENT_PIN_SOON may come before FI_EVENT_PIN, and has no reply.
 */
#ifndef FACEIN_PROVER_WORKER_WORKER_H
#define FACEIN_PROVER_WORKER_WORKER_H

#include "common/channel/event.h"

/* With pin_follows, the report has the PIN's tries even if a touch might do. */
_Noreturn void worker_main(int device, int broker, const struct fi_request *request,
                           bool pin_follows);

#endif
