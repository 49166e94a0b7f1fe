/* Route agent: the FaceIn agent that 'facein ssh' forwards from where the key is. */
#include "common/verifier/host_keys.h"
#include "pam_facein/module/routes.h"

static bool exchange_agent(struct exchange *exchange, struct fi_fault *fault)
{
    struct attempt *const attempt = exchange->attempt;

    if (fi_host_keys_load(&attempt->host_keys, attempt->settings.host_keys, fault))
        return exchange_with_prover(exchange, FI_OPERATION_AGENT,
                                    fi_seat_agent(&attempt->caller.seat), fault);
    /* A desktop has an agent of its own and perhaps no sshd; its local key comes next. */
    fault->reason = FI_NO_AGENT;
    return false;
}

const struct route route_agent = {.open = route_has_agent, .exchange = exchange_agent};
