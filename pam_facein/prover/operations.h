/* What the prover can be asked to do. Each returns the final event, unless it has sent it. */
#ifndef FACEIN_PROVER_OPERATIONS_H
#define FACEIN_PROVER_OPERATIONS_H

#include "common/channel/event.h"

struct fi_event operation_prove(const struct fi_request *request);
struct fi_event operation_create(const struct fi_request *request);
struct fi_event operation_glance(const struct fi_request *request);
struct fi_event operation_set_pin(const struct fi_request *request);
struct fi_event operation_inspect(const struct fi_request *request);
struct fi_event operation_agent(const struct fi_request *request);
struct fi_event operation_ssh_agent(const struct fi_request *request);

#endif
