#include "common/system/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#define DESCRIPTORS_NEEDED 6

bool fi_limit_raise(struct fi_saved_limit *saved, unsigned int resource, rlim_t floor)
{
    *saved = (struct fi_saved_limit){.resource = resource};
    if (getrlimit(resource, &saved->before) != 0)
        return false;
    if (saved->before.rlim_cur >= floor)
        return true;
    const rlim_t hard = saved->before.rlim_max;
    saved->changed = setrlimit(resource, &(struct rlimit){floor, hard > floor ? hard : floor}) == 0;
    return saved->changed;
}

void fi_limit_restore(const struct fi_saved_limit *saved)
{
    if (saved->changed)
        setrlimit(saved->resource, &saved->before);
}

bool fi_descriptors_suffice(void)
{
    int taken[DESCRIPTORS_NEEDED];
    size_t count = 0;

    while (count < DESCRIPTORS_NEEDED && (taken[count] = open("/", O_PATH | O_CLOEXEC)) >= 0)
        count++;
    const bool enough = count == DESCRIPTORS_NEEDED || errno != EMFILE;
    while (count > 0)
        close(taken[--count]);
    return enough;
}
