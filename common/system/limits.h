/* Resource limits, which whoever runs sudo or su chooses. */
#ifndef FACEIN_SYSTEM_LIMITS_H
#define FACEIN_SYSTEM_LIMITS_H

#include <stdbool.h>
#include <sys/resource.h>

struct fi_saved_limit {
    unsigned int resource;
    struct rlimit before;
    bool changed;
};

/* Raises a limit to at least floor. Past the hard limit, that takes CAP_SYS_RESOURCE. */
bool fi_limit_raise(struct fi_saved_limit *saved, unsigned int resource, rlim_t floor);
void fi_limit_restore(const struct fi_saved_limit *saved);

/* Whether there is room to keep a channel open and to replace a file under a lock meanwhile. */
bool fi_descriptors_suffice(void);

#endif
