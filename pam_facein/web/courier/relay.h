/* One HTTP request to the relay at a time, given up at a deadline or when we are dismissed. */
#ifndef FACEIN_COURIER_RELAY_H
#define FACEIN_COURIER_RELAY_H

#include <curl/curl.h>

#include "pam_facein/web/courier/mailbox.h"

struct relay {
    CURLM *connections;
    const char *url;
    bool dismissed; /* standard input has ended */
    bool listened;  /* a stream has opened */
    bool flooded;
    char cause[CURL_ERROR_SIZE]; /* of the last failure */
};

/* The headers end with NULL. */
FI_CHECKED bool relay_post(struct relay *relay, const char *topic, const char *const *headers,
                           const char *body, int64_t deadline);
/* Returns when the stream ends. Until some stream has opened, the earlier deadline holds. */
void relay_listen(struct relay *relay, const char *topic, struct mailbox *mailbox,
                  int64_t open_deadline, int64_t deadline);
void relay_pause(struct relay *relay, int milliseconds);

#endif
