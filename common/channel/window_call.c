#include "common/channel/window_call.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/paths.h"

#define GREETING_MS 2000
#define POLL_MS 50
#define SILENCE_SECONDS 30

struct link {
    const struct fi_window_call *call;
    int socket;
    int64_t deadline;
    int64_t heard_at;
    bool announced;
};

struct fi_path fi_window_directory(uid_t uid)
{
    struct fi_path path = {""};

    fi_append(path.text, sizeof path.text, FI_RUNTIME_DIRECTORY "/%u/facein", uid);
    return path;
}

struct fi_path fi_window_socket(uid_t uid)
{
    struct fi_path path = fi_window_directory(uid);

    fi_append(path.text, sizeof path.text, "/window");
    return path;
}

static bool is_served_by(int socket, uid_t uid)
{
    struct ucred peer;
    socklen_t size = sizeof peer;

    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == uid;
}

/* The path is the user's, and we may be root: only a socket of their own is connected to. */
static int connect_to_window(uid_t uid)
{
    const int node = open(fi_window_socket(uid).text, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    int fd = -1;

    if (node < 0)
        return -1;
    if (fstat(node, &status) == 0 && S_ISSOCK(status.st_mode) && status.st_uid == uid &&
        fi_append(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d", node))
        fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 && (connect(fd, (const struct sockaddr *)&address, sizeof address) != 0 ||
                    !is_served_by(fd, uid))) {
        close(fd);
        fd = -1;
    }
    close(node);
    return fd;
}

/* Whatever is not understood, another version's word included, is FI_WINDOW_AWAY. */
static enum fi_receipt receive_word(int socket, uint8_t *word, int wait_milliseconds)
{
    uint8_t bytes[2] = {0};
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);
    const enum fi_receipt receipt = fi_packet_receive(socket, &packet, wait_milliseconds);

    *word = receipt == FI_RECEIVED && bytes[0] == FI_WINDOW_VERSION ? bytes[1] : FI_WINDOW_AWAY;
    return receipt;
}

bool fi_window_answers(uid_t uid)
{
    const int socket = connect_to_window(uid);
    uint8_t word;

    if (socket < 0)
        return false;
    receive_word(socket, &word, GREETING_MS);
    close(socket);
    return word != FI_WINDOW_AWAY;
}

static bool may_go_on(const struct link *link, struct fi_fault *fault)
{
    const struct fi_dialogue *const dialogue = link->call->dialogue;

    if (dialogue->cancelled != NULL && dialogue->cancelled(dialogue->context))
        return fi_fail(fault, FI_CANCELLED);
    if (fi_deadline_passed(link->heard_at + 1000 * (int64_t)SILENCE_SECONDS))
        return fi_failf(fault, FI_NO_TOUCH,
                        "the window has been silent for %d seconds; start 'facein window' again",
                        SILENCE_SECONDS);
    return !fi_deadline_passed(link->deadline) ||
           fi_failf(fault, FI_NO_TOUCH, "not approved in the window within %u seconds",
                    link->call->request->timeout);
}

static void announce(struct link *link)
{
    const struct fi_dialogue *const dialogue = link->call->dialogue;
    const struct fi_event event = fi_event_of(FI_EVENT_ASK);

    if (!link->announced)
        dialogue->show(dialogue->context, &event, "Waiting for your approval in the window.");
    link->announced = true;
    link->heard_at = fi_deadline_in(0);
}

static bool await_turn(struct link *link, struct fi_fault *fault)
{
    const int64_t greeted_by = fi_deadline_in(fi_deadline_left(link->deadline, GREETING_MS));
    uint8_t word = FI_WINDOW_AWAY;

    while (link->announced || !fi_deadline_passed(greeted_by)) {
        if (!may_go_on(link, fault))
            return false;
        if (receive_word(link->socket, &word, POLL_MS) == FI_RECEIVED_NOTHING)
            continue;
        if (word != FI_WINDOW_WAIT)
            break;
        announce(link);
    }
    if (word == FI_WINDOW_REFUSED)
        return fi_failf(fault, FI_REFUSED,
                        "refused, as the request before it was not approved in the window");
    if (word == FI_WINDOW_FLOODED)
        return fi_failf(fault, FI_REFUSED,
                        "refused, as the window has had too many requests; try again in a minute");
    return word == FI_WINDOW_GO || fi_fail(fault, FI_NO_WINDOW);
}

static bool send_request(const struct link *link, struct fi_fault *fault)
{
    uint8_t bytes[FI_WINDOW_NOTE_SIZE + 1];
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);

    fi_write_text(&packet, FI_PREFIX_16, link->call->note);
    if (packet.failed)
        return fi_fail(fault, FI_TOO_LONG);
    return (fi_packet_send(link->socket, (struct fi_bytes){bytes, packet.length}) &&
            fi_request_send(link->socket, link->call->request)) ||
           fi_fail(fault, FI_NO_WINDOW);
}

static bool explain(const struct fi_event *event, const struct fi_request *request,
                    struct fi_fault *fault)
{
    switch (fi_event_reason(event)) {
    case FI_NO_AGENT:
        return fi_fail(fault, FI_NO_WINDOW);
    case FI_REFUSED:
        return fi_failf(fault, FI_REFUSED, "refused in the window");
    default:
        return fi_event_explain(event, request, fault);
    }
}

static bool await_result(struct link *link, struct fi_event *result, struct fi_fault *fault)
{
    const struct fi_request *const request = link->call->request;

    while (may_go_on(link, fault)) {
        const enum fi_receipt receipt = fi_event_receive(link->socket, result, POLL_MS);

        if (receipt == FI_RECEIVED_NOTHING)
            continue;
        if (receipt == FI_RECEIVED && result->type == fi_traits(request->operation)->result)
            return true;
        if (receipt == FI_RECEIVED && result->type == FI_EVENT_ERROR)
            return explain(result, request, fault);
        if (receipt != FI_RECEIVED || result->type != FI_EVENT_ASK)
            return fi_failf(fault, FI_PROVER_FAULT,
                            "the window gave no usable reply; start 'facein window' again");
        announce(link);
    }
    return false;
}

bool fi_window_call(const struct fi_window_call *call, struct fi_event *result,
                    struct fi_fault *fault)
{
    struct link link = {.call = call,
                        .socket = connect_to_window(getuid()),
                        .heard_at = fi_deadline_in(0),
                        .deadline = fi_deadline_in(1000 * (int64_t)call->request->timeout)};

    *result = fi_event_error(FI_PROVER_FAULT);
    if (link.socket < 0)
        return fi_fail(fault, FI_NO_WINDOW);
    const bool ok = await_turn(&link, fault) && send_request(&link, fault) &&
                    await_result(&link, result, fault);
    close(link.socket);
    return ok;
}
