/* Getting the key's signature and turning it into a proof. The signature goes no further. */
#ifndef FACEIN_PROVER_WORKER_SIGN_H
#define FACEIN_PROVER_WORKER_SIGN_H

#include "pam_facein/prover/worker/device.h"

struct fi_event worker_sign(struct worker *worker, const struct holder *holder);

#endif
