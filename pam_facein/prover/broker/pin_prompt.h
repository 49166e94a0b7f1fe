/* Asking the caller for a PIN, and seeing that it goes to no key but the one it was typed for. */
#ifndef FACEIN_PROVER_BROKER_PIN_PROMPT_H
#define FACEIN_PROVER_BROKER_PIN_PROMPT_H

#include "pam_facein/prover/broker/broker.h"

/* The rules on which key may be sent a PIN for a proof. */
void release_unless_pin_may_be_asked(const struct broker *broker, struct key *key);
/*
 * Lets go of the other keys, asks FI_EVENT_NEED_PIN or FI_EVENT_OFFER_PIN, and has this key, which
 * has been set aside, do the request's work with the reply.
 */
void work_with_pin(struct broker *broker, struct key *key, enum fi_event_type question);

#endif
