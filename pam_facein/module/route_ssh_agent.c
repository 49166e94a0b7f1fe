/* Route ssh-agent: an OpenSSH sk key in a stock agent. Nothing binds it to this host. */
#include "pam_facein/module/routes.h"

static bool exchange_ssh_agent(struct exchange *exchange, struct fi_fault *fault)
{
    if (exchange_with_prover(exchange, FI_OPERATION_SSH_AGENT,
                             fi_seat_agent(&exchange->attempt->caller.seat), fault))
        return true;
    return fault->reason == FI_NO_AGENT &&
           fi_failf(fault, FI_NO_AGENT,
                    "no forwarded agent can answer; connect with 'facein ssh', or with 'ssh -A' "
                    "and an enrolled key in 'ssh-add -l'");
}

const struct route route_ssh_agent = {.open = route_has_agent, .exchange = exchange_ssh_agent};
