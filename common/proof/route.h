/* The ways a challenge reaches a key. The numbers are part of the wire protocol. */
#ifndef FACEIN_PROOF_ROUTE_H
#define FACEIN_PROOF_ROUTE_H

#include "common/base/text.h"

enum fi_route {
    FI_ROUTE_NONE = 0,
    FI_ROUTE_LOCAL = 1,
    FI_ROUTE_AGENT = 2,
    FI_ROUTE_SSH = 3,
    FI_ROUTE_PASTE = 4,
    FI_ROUTE_SSH_AGENT = 5,
    FI_ROUTE_WEB = 6,
    FI_ROUTE_WINDOW = 7,
    FI_ROUTE_END
};

const char *fi_route_name(enum fi_route route);
/* FI_ROUTE_NONE for an unknown name. */
enum fi_route fi_route_named(struct fi_span name);
/* Whether proofs on this route are bound to an SSH host key. */
bool fi_route_is_bound(enum fi_route route);
/* Whether its challenge is the long one, which holds the whole command. */
bool fi_route_is_long(enum fi_route route);
/* The route whose credentials this one takes. Lists of a credential's routes name only that. */
enum fi_route fi_route_listed_as(enum fi_route route);

#endif
