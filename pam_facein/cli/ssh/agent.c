/*
 * ssh opens each forwarded connection with a session-bind for its server. Everything after that
 * comes from the server, which can append further binds that look just as real. So a connection
 * gets proofs only while its one and only bind is the first message and names the key that this
 * ssh authenticated; and the proof is bound to that key whatever else is said.
 */
#include "pam_facein/cli/ssh/agent.h"

#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/channel/agent_wire.h"
#include "common/formats/ssh_key.h"
#include "pam_facein/cli/ssh/consent.h"

#define BACKLOG 16

struct connection {
    struct fi_agent_link peer;
    struct fi_agent_link users_agent;
    pid_t ssh;
    bool first;
    bool pinned;
    bool forwarded; /* not ssh's own connection, made to log in */
};

int agent_listen(struct fi_fault *fault)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    fi_append(address.sun_path, sizeof address.sun_path, "%s", session_path(SESSION_AGENT).text);
    if (fd >= 0 && bind(fd, (const struct sockaddr *)&address, sizeof address) == 0 &&
        listen(fd, BACKLOG) == 0)
        return fd;
    fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot listen on %s", address.sun_path);
    if (fd >= 0)
        close(fd);
    return -1;
}

/* ssh has checked the bind's signature, and anyone could obtain a valid one. */
static void note_bind(struct connection *connection, struct fi_reader *message)
{
    const struct fi_bytes host_key = fi_read_field(message, FI_PREFIX_32);
    struct fi_binding binding;
    struct destination destination;
    struct fi_fault ignored;

    fi_read_field(message, FI_PREFIX_32); /* the session's id */
    fi_read_field(message, FI_PREFIX_32); /* the signature */
    const bool forwarding = fi_read_u8(message) == 1 && fi_read_done(message);
    if (connection->first)
        connection->forwarded = forwarding;
    connection->pinned =
        connection->first && forwarding && fi_ssh_fingerprint(&binding, host_key) &&
        session_destination(connection->ssh, &destination, &ignored) &&
        memcmp(binding.fingerprint, destination.binding.fingerprint, FI_BINDING_SIZE) == 0;
}

static bool hung_up(void *context)
{
    const struct connection *const connection = context;
    struct pollfd watch = {.fd = connection->peer.socket, .events = POLLRDHUP};

    return poll(&watch, 1, 0) > 0;
}

static void prove(struct connection *connection, struct fi_reader *message, struct fi_writer *reply)
{
    const struct fi_bytes line = fi_read_field(message, FI_PREFIX_32);
    const struct remote_request remote = {FI_ROUTE_AGENT,
                                          connection->ssh,
                                          {(const char *)line.data, line.length},
                                          hung_up,
                                          connection};
    struct fi_event proof = fi_event_of(FI_EVENT_PROOF);
    struct fi_fault fault = {.reason = FI_REFUSED};

    if (fi_read_done(message) && connection->pinned &&
        (line.length == 0 || consent_prove(&remote, &proof, &fault))) {
        fi_write_u8(reply, FI_AGENT_SUCCESS);
        fi_write_text(reply, FI_PREFIX_32, proof.text);
    } else {
        fi_write_u8(reply, FI_AGENT_EXTENSION_FAILURE);
        fi_write_u8(reply, (uint8_t)(fault.reason < FI_FIRST_LOCAL_REASON
                                         ? fi_reason_in_first_release(fault.reason)
                                         : FI_REFUSED));
    }
}

static bool passed_on(const struct connection *connection, struct fi_bytes message,
                      struct fi_writer *reply)
{
    return connection->users_agent.socket >= 0 && connection->forwarded &&
           fi_agent_send(&connection->users_agent, message) &&
           fi_agent_receive(&connection->users_agent, reply);
}

static void respond(struct connection *connection, struct fi_bytes bytes, struct fi_writer *reply)
{
    struct fi_reader message = fi_reader_over(bytes.data, bytes.length);
    const uint8_t type = fi_read_u8(&message);
    const struct fi_bytes extension =
        type == FI_AGENT_EXTENSION ? fi_read_field(&message, FI_PREFIX_32) : fi_bytes_of("");
    const bool is_bind = fi_bytes_equal(extension, fi_bytes_of(FI_AGENT_BIND));

    if (fi_bytes_equal(extension, fi_bytes_of(FI_AGENT_PROVE))) {
        prove(connection, &message, reply);
        return;
    }
    if (is_bind)
        note_bind(connection, &message);
    /* Binds are passed on too, so that the user's agent can apply its destination limits. */
    if (passed_on(connection, bytes, reply))
        return;
    if (type == FI_AGENT_LIST) {
        fi_write_u8(reply, FI_AGENT_IDENTITIES);
        fi_write_u32(reply, 0);
    } else {
        fi_write_u8(reply, is_bind ? FI_AGENT_SUCCESS : FI_AGENT_FAILURE);
    }
}

void agent_serve(int socket, pid_t ssh, const char *users_agent)
{
    static uint8_t received[FI_AGENT_MESSAGE_MAX];
    static uint8_t answered[FI_AGENT_MESSAGE_MAX];
    struct fi_writer message = fi_writer_over(received, sizeof received);
    struct connection connection = {
        .peer = {socket, -1, FI_NO_DEADLINE},
        .users_agent = {fi_agent_connect(users_agent), -1, FI_NO_DEADLINE},
        .ssh = ssh,
        .first = true};

    for (; fi_agent_receive(&connection.peer, &message); connection.first = false) {
        struct fi_writer reply = fi_writer_over(answered, sizeof answered);

        respond(&connection, (struct fi_bytes){received, message.length}, &reply);
        if (!fi_agent_send(&connection.peer, (struct fi_bytes){answered, reply.length}))
            break;
    }
    if (connection.users_agent.socket >= 0)
        close(connection.users_agent.socket);
}
