/* Naming the process that keeps a key busy. */
#include "pam_facein/prover/broker/devices.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/paths.h"
#include "common/system/process.h"

#define SEARCH_MS 200

/* Lines read "1: FLOCK  ADVISORY  WRITE 4321 00:05:678 0 EOF". */
static pid_t lock_holder(const struct stat *node)
{
    FILE *const locks = fopen("/proc/locks", "re");
    char wanted[64] = "";
    char line[256];
    uint64_t pid = 0;

    if (locks == NULL)
        return 0;
    fi_append(wanted, sizeof wanted, "%02x:%02x:%ju", major(node->st_dev), minor(node->st_dev),
              (uintmax_t)node->st_ino);
    while (pid == 0 && fgets(line, sizeof line, locks) != NULL) {
        struct fi_span rest = fi_span_of(line);
        struct fi_span words[6];

        for (size_t i = 0; i < FI_COUNT(words); i++)
            fi_span_word(&rest, &words[i]);
        if (!fi_span_is_caseless(words[5], wanted) || !fi_span_number(words[4], INT32_MAX, &pid))
            pid = 0;
    }
    fclose(locks);
    return (pid_t)pid;
}

/* Compares link text, since following a link into a dead network mount would hang. */
static bool has_open(pid_t pid, const char *device)
{
    char path[64] = "";
    const struct dirent *entry;
    bool found = false;

    fi_append(path, sizeof path, "/proc/%d/fd", pid);
    DIR *const descriptors = opendir(path);
    if (descriptors == NULL)
        return false;
    while (!found && (entry = readdir(descriptors)) != NULL) {
        char target[64];
        const ssize_t length = readlinkat(dirfd(descriptors), entry->d_name, target, sizeof target);
        found = length > 0 && fi_span_is_caseless((struct fi_span){target, (size_t)length}, device);
    }
    closedir(descriptors);
    return found;
}

/* A prover keeps its key open while a prompt waits, and holds the lock whenever it uses it. */
static bool is_prover(pid_t pid)
{
    struct fi_process process;
    return fi_process_read(&process, pid) && strcmp(process.name, FI_PROVER_NAME) == 0;
}

/* Finds who has the device open, since programs such as browsers take no lock. */
static pid_t opener(const char *device)
{
    const int64_t deadline = fi_deadline_in(SEARCH_MS);
    DIR *const processes = opendir("/proc");
    const struct dirent *entry;
    pid_t found = 0;

    if (processes == NULL)
        return 0;
    while (found == 0 && !fi_deadline_passed(deadline) && (entry = readdir(processes)) != NULL) {
        uint64_t pid;
        if (fi_span_number(fi_span_of(entry->d_name), INT32_MAX, &pid) &&
            has_open((pid_t)pid, device) && !is_prover((pid_t)pid))
            found = (pid_t)pid;
    }
    closedir(processes);
    return found;
}

void device_name_user(const struct device *device, char *out, size_t size)
{
    struct fi_process process;
    pid_t pid = lock_holder(&device->node);

    out[0] = '\0';
    if (pid == 0)
        pid = opener(device->path);
    /* Another prover works for its parent, which is the name that the user knows. */
    for (int depth = 0; depth < 3 && fi_process_read(&process, pid); depth++) {
        out[0] = '\0';
        fi_append(out, size, "%s (pid %d)", process.name, pid);
        if (strcmp(process.name, FI_PROVER_NAME) != 0)
            return;
        pid = process.parent;
    }
}
