/* What logind says of the session, heard through D-Bus's own programs. */
#ifndef FACEIN_CLI_WINDOW_LOGIND_H
#define FACEIN_CLI_WINDOW_LOGIND_H

#include "common/system/supervisor.h"

struct logind {
    struct fi_supervised monitor; /* its output is -1 if there is none */
    char line[512];
    size_t length;
    bool away; /* the session is locked, or another has the screen */
};

/* False if logind cannot be heard, which leaves the session unlocked for all we know. */
bool logind_open(struct logind *logind);
/* Call when the monitor's output is readable. True if the person may have left. */
bool logind_hear(struct logind *logind);

#endif
