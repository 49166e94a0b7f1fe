/* What sets each operation apart. The prover's main.c names the function that runs it. */
#include "common/channel/event.h"

static const struct fi_operation_traits operations[] = {
    [FI_OPERATION_PROVE] = {FI_EVENT_PROOF, .signs_here = true},
    [FI_OPERATION_CREATE] = {FI_EVENT_CREDENTIAL, .may_set_pin = true},
    [FI_OPERATION_INSPECT] = {FI_EVENT_DONE, .describes_keys = true, .no_challenge = true},
    [FI_OPERATION_AGENT] = {.result = FI_EVENT_PROOF},
    [FI_OPERATION_SSH_AGENT] = {.result = FI_EVENT_PROOF},
    [FI_OPERATION_STORE] = {FI_EVENT_CREDENTIAL, .may_set_pin = true, .stores = true},
    [FI_OPERATION_OBTAIN] = {FI_EVENT_CREDENTIAL, .may_set_pin = true, .stores = true,
                             .recalls = true},
    [FI_OPERATION_RECALL] = {FI_EVENT_DONE, .recalls = true},
    [FI_OPERATION_GLANCE] = {FI_EVENT_DONE, .recalls = true},
    [FI_OPERATION_SET_PIN] = {FI_EVENT_DONE, .may_set_pin = true, .no_challenge = true},
};

const struct fi_operation_traits *fi_traits(enum fi_operation operation)
{
    return &operations[operation < FI_COUNT(operations) ? operation : 0];
}
