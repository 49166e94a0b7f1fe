#include "pam_facein/cli/window/memory.h"

#include <limits.h>
#include <sodium.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#include "common/base/clock.h"

#define SHORTEST_SLEEP_MS 500

bool memory_open(struct memory *memory, uint16_t minutes, struct fi_fault *fault)
{
    const size_t size = sizeof *memory->pin;

    *memory = (struct memory){.minutes = minutes};
    if (minutes == 0)
        return true;
    void *const page = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || madvise(page, size, MADV_WIPEONFORK) != 0 ||
        sodium_mlock(page, size) != 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR,
                             "--remember needs a page of locked memory (see 'ulimit -l')");
    memory->pin = page;
    return true;
}

/* Deadlines run on a clock that counts sleep, and this other one does not. */
static int64_t time_asleep(void)
{
    struct timespec awake = {0};

    clock_gettime(CLOCK_MONOTONIC, &awake);
    return fi_deadline_in(0) - (awake.tv_sec * 1000 + awake.tv_nsec / 1000000);
}

static bool is_still_attached(const struct memory *memory)
{
    struct stat now;

    return lstat(memory->device, &now) == 0 && now.st_ino == memory->node.st_ino &&
           now.st_ctim.tv_sec == memory->node.st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == memory->node.st_ctim.tv_nsec;
}

void memory_forget(struct memory *memory)
{
    if (memory->pin != NULL)
        sodium_memzero(memory->pin, sizeof *memory->pin);
    memory->device[0] = '\0';
}

int memory_review(struct memory *memory)
{
    if (memory->device[0] == '\0')
        return -1;
    const bool holds_pin = memory->pin->text[0] != '\0';
    if ((holds_pin && fi_deadline_passed(memory->until)) || !is_still_attached(memory) ||
        time_asleep() - memory->slept > SHORTEST_SLEEP_MS) {
        memory_forget(memory);
        return -1;
    }
    return holds_pin ? fi_deadline_left(memory->until, INT_MAX) : -1;
}

void memory_recall(struct memory *memory, const char *device, struct fi_pin *pin)
{
    *pin = (struct fi_pin){""};
    if (memory->pin == NULL)
        return;
    memory_review(memory);
    if (strcmp(device, memory->device) == 0) {
        *pin = *memory->pin;
        return;
    }
    memory_forget(memory);
    memory->slept = time_asleep();
    if (lstat(device, &memory->node) == 0)
        fi_append(memory->device, sizeof memory->device, "%s", device);
}

void memory_keep(struct memory *memory, const struct fi_pin *pin)
{
    memory_review(memory);
    if (memory->device[0] == '\0')
        return;
    *memory->pin = *pin;
    memory->until = fi_deadline_in((int64_t)memory->minutes * 60 * 1000);
}
