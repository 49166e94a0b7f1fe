/*
 * Having the key make a credential. Its attestation is not examined: the caller goes on to demand
 * a proof with the new credential, and that is the test that matters.
 */
#ifndef FACEIN_PROVER_WORKER_CREATE_H
#define FACEIN_PROVER_WORKER_CREATE_H

#include "pam_facein/prover/worker/device.h"

struct fi_event worker_create(const struct worker *worker, const struct holder *holder);

#endif
