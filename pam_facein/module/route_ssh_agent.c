/* Route ssh-agent: an OpenSSH sk key in a stock agent. Nothing binds it to this host. */
#include "pam_facein/module/routes.h"

static bool exchange_ssh_agent(struct exchange *exchange, struct fi_fault *fault)
{
    return exchange_with_prover(exchange, FI_OPERATION_SSH_AGENT,
                                fi_seat_agent(&exchange->attempt->caller.seat), fault);
}

const struct route route_ssh_agent = {.open = route_has_agent, .exchange = exchange_ssh_agent};
