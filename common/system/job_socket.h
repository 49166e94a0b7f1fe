/*
 * Abstract sockets named after this process's job, which is its process group. They need no file,
 * serve root and users alike, and die with their holder. Anybody can bind or connect to such a
 * name, so a peer counts only if the kernel says that it belongs to the job.
 */
#ifndef FACEIN_SYSTEM_JOB_SOCKET_H
#define FACEIN_SYSTEM_JOB_SOCKET_H

#include <sys/types.h>

/* These return a socket that does not block; or -1, with errno set. */
int fi_job_listen(const char *topic, int slot);
int fi_job_connect(const char *topic, int slot);
/* The next caller that belongs to the job, or -1. */
int fi_job_accept(int listener);

/* The process at the other end, or 0 if it is not of this job. */
pid_t fi_job_peer(int fd);

#endif
