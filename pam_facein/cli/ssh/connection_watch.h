/*
 * Noticing that ssh has lost its server. While it waits for an askpass program, ssh does not look,
 * and the key would blink on for a login that is gone.
 */
#ifndef FACEIN_CLI_SSH_CONNECTION_WATCH_H
#define FACEIN_CLI_SSH_CONNECTION_WATCH_H

#include <poll.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define WATCHED_MAX 8

struct connection_watch {
    pid_t ssh;
    struct pollfd pipes[WATCHED_MAX]; /* to and from a proxy */
    size_t pipe_count;
    uint64_t sockets[WATCHED_MAX]; /* inode numbers */
    size_t socket_count;
    unsigned connections; /* a bit for each of them that a table of TCP's has listed */
    int64_t next_look;
};

/* Watches our parent. */
void connection_watch_start(struct connection_watch *watch);
bool connection_watch_lost(void *watch);

#endif
