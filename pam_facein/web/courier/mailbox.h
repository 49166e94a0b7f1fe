/* Cutting a topic's stream into lines, within fixed limits, whatever the relay sends. */
#ifndef FACEIN_COURIER_MAILBOX_H
#define FACEIN_COURIER_MAILBOX_H

#include "common/web/courier_wire.h"

/* Start with all but deliver zero. */
struct mailbox {
    /* Gets each new line that could be a sealed reply. */
    void (*deliver)(const char *line);

    char lines[FI_COURIER_LINES_MAX][FI_WEB_SEALED_SIZE]; /* a new connection repeats them */
    size_t count;
    char line[FI_WEB_SEALED_SIZE];
    size_t length;
    bool spoilt; /* the line is too long, or not base64 */
    size_t received;
};

/* Forgets the unfinished line of the last connection. */
void mailbox_reopen(struct mailbox *mailbox);
/* False once the relay has sent more than any honest one would. */
FI_CHECKED bool mailbox_take(struct mailbox *mailbox, struct fi_span text);

#endif
