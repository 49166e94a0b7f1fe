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

static size_t count_established_in(const struct connection_watch *watch, const char *path)
{
    FILE *const table = fopen(path, "re");
    char line[512];
    size_t count = 0;

    if (table == NULL)
        return 0;
    while (fgets(line, sizeof line, table) != NULL) {
        struct fi_span rest = fi_span_of(line);
        struct fi_span columns[INODE_COLUMN + 1];
        uint64_t inode;

        for (size_t i = 0; i < FI_COUNT(columns); i++)
            fi_span_word(&rest, &columns[i]);
        if (!fi_span_is_caseless(columns[STATE_COLUMN], STATE_ESTABLISHED) ||
            !fi_span_number(columns[INODE_COLUMN], UINT64_MAX, &inode))
            continue;
        for (size_t i = 0; i < watch->socket_count; i++)
            count += watch->sockets[i] == inode ? 1 : 0;
    }
    fclose(table);
    return count;
}

static size_t count_established(const struct connection_watch *watch)
{
    return count_established_in(watch, "/proc/net/tcp") +
           count_established_in(watch, "/proc/net/tcp6");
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
    watch->established = count_established(watch);
}

bool connection_watch_lost(void *context)
{
    struct connection_watch *const watch = context;

    if (getppid() != watch->ssh || poll(watch->pipes, watch->pipe_count, 0) > 0)
        return true;
    if (watch->established == 0 || !fi_deadline_passed(watch->next_look))
        return false;
    /* The table can drop a row while it changes under a read, so a loss is checked twice. */
    for (int look = 0; look < 2; look++) {
        if (count_established(watch) >= watch->established) {
            watch->next_look = fi_deadline_in(LOOK_MS);
            return false;
        }
    }
    return true;
}
