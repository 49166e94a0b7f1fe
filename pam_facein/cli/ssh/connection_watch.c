#include "pam_facein/cli/ssh/connection_watch.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"

#define LOOK_MS 200
#define STATE_COLUMN 3
#define INODE_COLUMN 9
#define STATE_ESTABLISHED "01"

/* Notes which sockets the table lists, and returns those of them that are established. */
static unsigned established_in(struct connection_watch *watch, const char *path)
{
    FILE *const table = fopen(path, "re");
    char line[512];
    unsigned established = 0;

    if (table == NULL)
        return 0;
    while (fgets(line, sizeof line, table) != NULL) {
        struct fi_span rest = fi_span_of(line);
        struct fi_span columns[INODE_COLUMN + 1];
        uint64_t inode;

        for (size_t i = 0; i < FI_COUNT(columns); i++)
            fi_span_word(&rest, &columns[i]);
        if (!fi_span_number(columns[INODE_COLUMN], UINT64_MAX, &inode))
            continue;
        for (size_t i = 0; i < watch->socket_count; i++) {
            if (watch->sockets[i] != inode)
                continue;
            watch->connections |= 1U << i;
            if (fi_span_is_caseless(columns[STATE_COLUMN], STATE_ESTABLISHED))
                established |= 1U << i;
        }
    }
    fclose(table);
    return established;
}

/* The kernel takes milliseconds to write these tables, so a quick login never reads them. */
static bool all_are_established(struct connection_watch *watch)
{
    unsigned established = established_in(watch, "/proc/net/tcp");

    established |= established_in(watch, "/proc/net/tcp6");
    return established == watch->connections;
}

static void watch_descriptor(struct connection_watch *watch, int directory, const char *name)
{
    struct stat status;
    uint64_t number;

    if (!fi_span_number(fi_span_of(name), INT32_MAX, &number) || number <= STDERR_FILENO ||
        fstatat(directory, name, &status, 0) != 0)
        return;
    if (S_ISSOCK(status.st_mode) && watch->socket_count < WATCHED_MAX)
        watch->sockets[watch->socket_count++] = status.st_ino;
    /* Never read: a second reader only learns when the writer has gone. */
    if (S_ISFIFO(status.st_mode) && watch->pipe_count < WATCHED_MAX) {
        struct pollfd *const pipe = &watch->pipes[watch->pipe_count];
        *pipe = (struct pollfd){.fd = openat(directory, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC)};
        if (pipe->fd >= 0 && poll(pipe, 1, 0) == 0)
            watch->pipe_count++;
    }
}

void connection_watch_start(struct connection_watch *watch)
{
    char path[64] = "";
    const struct dirent *entry;

    *watch = (struct connection_watch){.ssh = getppid(), .next_look = fi_deadline_in(LOOK_MS)};
    fi_append(path, sizeof path, "/proc/%d/fd", watch->ssh);
    DIR *const descriptors = opendir(path);
    if (descriptors == NULL)
        return;
    while ((entry = readdir(descriptors)) != NULL)
        watch_descriptor(watch, dirfd(descriptors), entry->d_name);
    closedir(descriptors);
}

bool connection_watch_lost(void *context)
{
    struct connection_watch *const watch = context;

    if (getppid() != watch->ssh || poll(watch->pipes, watch->pipe_count, 0) > 0)
        return true;
    if (watch->socket_count == 0 || !fi_deadline_passed(watch->next_look))
        return false;
    /* The table can drop a row while it changes under a read, so a loss is checked twice. */
    for (int look = 0; look < 2; look++) {
        if (all_are_established(watch)) {
            watch->next_look = fi_deadline_in(LOOK_MS);
            return false;
        }
    }
    return true;
}
