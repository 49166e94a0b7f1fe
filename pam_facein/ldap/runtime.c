/* The log and the clock, which every part of facein-ldap uses. */
#include "pam_facein/ldap/lookup.h"

#include <stdio.h>
#include <syslog.h>
#include <time.h>

void remark(const char *message)
{
    fprintf(stderr, "facein-ldap: %s\n", message);
    syslog(LOG_WARNING, "%s", message);
}

int64_t wall_clock(void)
{
    struct timespec now;

    return clock_gettime(CLOCK_REALTIME, &now) == 0 ? now.tv_sec * 1000 + now.tv_nsec / 1000000 : 0;
}
