#include "common/system/job_socket.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/text.h"

#define STRANGERS_MAX 64

static int attach(const char *topic, int slot, bool listens)
{
    struct sockaddr_un name = {.sun_family = AF_UNIX};
    const struct sockaddr *const address = (const struct sockaddr *)&name;
    char *const text = name.sun_path + 1;

    fi_append(text, sizeof name.sun_path - 1, "facein/%s/%d/%d", topic, getpgrp(), slot);
    const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(text));
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || (listens ? bind(fd, address, size) == 0 && listen(fd, SOMAXCONN) == 0
                           : connect(fd, address, size) == 0))
        return fd;
    const int error = errno;
    close(fd);
    errno = error;
    return -1;
}

int fi_job_listen(const char *topic, int slot)
{
    return attach(topic, slot, true);
}

int fi_job_connect(const char *topic, int slot)
{
    return attach(topic, slot, false);
}

int fi_job_accept(int listener)
{
    for (int strangers = 0; strangers < STRANGERS_MAX; strangers++) {
        const int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);

        if (fd < 0 || fi_job_peer(fd) != 0)
            return fd;
        close(fd);
    }
    return -1;
}

pid_t fi_job_peer(int fd)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    if (getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 || peer.pid <= 0)
        return 0;
    return getpgid(peer.pid) == getpgrp() ? peer.pid : 0;
}
