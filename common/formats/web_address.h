/* The addresses of route web: the page, the relay, and a passkey's origin. */
#ifndef FACEIN_FORMATS_WEB_ADDRESS_H
#define FACEIN_FORMATS_WEB_ADDRESS_H

#include "common/proof/credential.h"

/* All empty if there is no address. */
struct fi_web_address {
    char url[FI_URL_MAX + 1];    /* the origin and the path */
    char origin[FI_URL_MAX + 1]; /* as a browser spells it: lower case, and no default port */
    char host[FI_URL_MAX + 1];
};

/* https, and a host name, since a passkey cannot belong to an IP address. The path is never "". */
FI_CHECKED bool fi_page_parse(struct fi_web_address *page, struct fi_span text,
                              struct fi_fault *fault);
/* https, or http for loopback. The path never ends in '/'. */
FI_CHECKED bool fi_relay_parse(struct fi_web_address *relay, struct fi_span text,
                               struct fi_fault *fault);

#endif
