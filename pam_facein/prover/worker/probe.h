/* Finding out which of the request's credentials the key holds. */
#ifndef FACEIN_PROVER_WORKER_PROBE_H
#define FACEIN_PROVER_WORKER_PROBE_H

#include "pam_facein/prover/worker/device.h"

/* Each sets the worker's answer and candidates, and returns libfido2's error if the key failed. */

/* Asks the key, with no touch. */
int worker_probe(struct worker *worker);
/* Asks with the holder's help, for a key that cannot tell without. */
int worker_identify(struct worker *worker, const struct holder *holder);

#endif
