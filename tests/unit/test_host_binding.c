/* Which connections the agent of 'facein ssh' would prove for. This process plays ssh. */
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/channel/agent_wire.h"
#include "common/formats/ssh_key.h"
#include "pam_facein/cli/ssh/agent.h"
#include "pam_facein/cli/ssh/session.h"
#include "support/unit.h"

#define MESSAGE_SIZE 256

static struct fi_bytes host_key(char name)
{
    static uint8_t blob[MESSAGE_SIZE];
    struct fi_writer writer = fi_writer_over(blob, sizeof blob);

    fi_write_text(&writer, FI_PREFIX_32, "ssh-ed25519");
    fi_write_text(&writer, FI_PREFIX_32, repeated(name, 32));
    return (struct fi_bytes){blob, writer.length};
}

static void report_host_key(char name)
{
    struct destination destination = {.name = "server"};

    ck_assert(fi_ssh_fingerprint(&destination.binding, host_key(name)));
    SUCCEEDS(session_record(getpid(), &destination, &fault));
}

/* A capital is a forwarding bind to that host, 'a' is ssh's own bind to A, and '?' asks to prove.
 */
static void send_message(const struct fi_agent_link *link, char kind)
{
    uint8_t bytes[MESSAGE_SIZE];
    struct fi_writer message = fi_writer_over(bytes, sizeof bytes);

    fi_write_u8(&message, FI_AGENT_EXTENSION);
    fi_write_text(&message, FI_PREFIX_32, kind == '?' ? FI_AGENT_PROVE : FI_AGENT_BIND);
    if (kind == '?') {
        fi_write_text(&message, FI_PREFIX_32, "");
    } else {
        const struct fi_bytes key = host_key(kind == 'a' ? 'A' : kind);
        fi_write_field(&message, FI_PREFIX_32, key.data, key.length);
        fi_write_text(&message, FI_PREFIX_32, "session");
        fi_write_text(&message, FI_PREFIX_32, "signature");
        fi_write_u8(&message, kind != 'a');
    }
    ck_assert(fi_agent_send(link, (struct fi_bytes){bytes, message.length}));
}

static const struct {
    const char *reported, *messages;
    bool proves;
} connections[] = {
    {"A", "A?", true},    {"AA", "A?", true},  {"A", "?", false},   {"A", "B?", false},
    {"A", "a?", false},   {"A", "?A?", false}, {"A", "AB?", false}, {"A", "BA?", false},
    {"A", "AA?", false},  {"", "A?", false},   {"AB", "A?", false}, {"AB", "B?", false},
    {"ABA", "A?", false},
};

TEST_ROWS(only_one_first_bind_to_the_one_reported_key_gets_proofs, FI_COUNT(connections))
{
    uint8_t bytes[MESSAGE_SIZE] = {0};
    struct fi_writer reply = fi_writer_over(bytes, sizeof bytes);
    int ends[2];

    SUCCEEDS(session_create(&fault));
    ck_assert(atexit(session_remove) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const struct fi_agent_link link = {ends[0], -1, FI_NO_DEADLINE};
    for (const char *name = connections[row].reported; *name != '\0'; name++)
        report_host_key(*name);
    for (const char *kind = connections[row].messages; *kind != '\0'; kind++)
        send_message(&link, *kind);
    shutdown(ends[0], SHUT_WR);
    agent_serve(ends[1], getpid(), "");
    for (const char *kind = connections[row].messages; *kind != '\0'; kind++)
        ck_assert(fi_agent_receive(&link, &reply));
    ck_assert_int_eq(bytes[0],
                     connections[row].proves ? FI_AGENT_SUCCESS : FI_AGENT_EXTENSION_FAILURE);
}

TEST(a_server_that_changed_its_key_has_no_destination)
{
    struct destination destination;

    SUCCEEDS(session_create(&fault));
    ck_assert(atexit(session_remove) == 0);
    report_host_key('A');
    SUCCEEDS(session_destination(getpid(), &destination, &fault));
    report_host_key('B');
    FAILS(session_destination(getpid(), &destination, &fault), FI_REFUSED);
}
