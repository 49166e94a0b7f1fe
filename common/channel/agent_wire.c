#include "common/channel/agent_wire.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"

#define POLL_MS 1000

int fi_agent_connect(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (path[0] == '\0' ||
        !fi_span_copy(fi_span_of(path), address.sun_path, sizeof address.sun_path))
        return -1;
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

static bool await(const struct fi_agent_link *link, short events)
{
    struct pollfd watch[] = {{.fd = link->socket, .events = events},
                             {.fd = link->stop, .events = POLLIN}};

    while (!fi_deadline_passed(link->deadline)) {
        const int ready = poll(watch, FI_COUNT(watch), fi_deadline_left(link->deadline, POLL_MS));
        if (ready > 0 || (ready < 0 && errno != EINTR))
            return ready > 0 && watch[1].revents == 0;
    }
    return false;
}

static bool moved(ssize_t count, size_t *done)
{
    if (count > 0)
        *done += (size_t)count;
    return count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR));
}

static bool send_all(const struct fi_agent_link *link, struct fi_bytes bytes)
{
    for (size_t done = 0; done < bytes.length;) {
        if (!await(link, POLLOUT) || !moved(send(link->socket, bytes.data + done,
                                                 bytes.length - done, MSG_NOSIGNAL | MSG_DONTWAIT),
                                            &done))
            return false;
    }
    return true;
}

static bool receive_all(const struct fi_agent_link *link, uint8_t *out, size_t length)
{
    for (size_t done = 0; done < length;) {
        if (!await(link, POLLIN) ||
            !moved(recv(link->socket, out + done, length - done, MSG_DONTWAIT), &done))
            return false;
    }
    return true;
}

bool fi_agent_send(const struct fi_agent_link *link, struct fi_bytes message)
{
    uint8_t bytes[4];
    struct fi_writer header = fi_writer_over(bytes, sizeof bytes);

    fi_write_u32(&header, (uint32_t)message.length);
    return send_all(link, (struct fi_bytes){bytes, sizeof bytes}) && send_all(link, message);
}

bool fi_agent_receive(const struct fi_agent_link *link, struct fi_writer *message)
{
    uint8_t bytes[4];

    message->length = 0;
    if (!receive_all(link, bytes, sizeof bytes))
        return false;
    struct fi_reader header = fi_reader_over(bytes, sizeof bytes);
    const size_t length = fi_read_u32(&header);
    if (length == 0 || length > message->capacity || !receive_all(link, message->data, length))
        return false;
    message->length = length;
    return true;
}
