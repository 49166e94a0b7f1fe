/* Messages of the SSH agent protocol, and FaceIn's extension to it; see facein-remote(7). */
#ifndef FACEIN_CHANNEL_AGENT_WIRE_H
#define FACEIN_CHANNEL_AGENT_WIRE_H

#include "common/base/wire.h"

#define FI_AGENT_MESSAGE_MAX ((size_t)256 * 1024) /* OpenSSH's own limit */
#define FI_AGENT_PROVE "prove@facein"
#define FI_AGENT_BIND "session-bind@openssh.com"
#define FI_NO_DEADLINE INT64_MAX

enum fi_agent_message {
    FI_AGENT_FAILURE = 5,
    FI_AGENT_SUCCESS = 6,
    FI_AGENT_LIST = 11,
    FI_AGENT_IDENTITIES = 12,
    FI_AGENT_SIGN = 13,
    FI_AGENT_SIGNATURE = 14,
    FI_AGENT_EXTENSION = 27,
    FI_AGENT_EXTENSION_FAILURE = 28,
};

struct fi_agent_link {
    int socket;
    int stop; /* waiting ends when this becomes readable; -1 for none */
    int64_t deadline;
};

/* Connects without waiting, and returns -1 on failure. */
int fi_agent_connect(const char *path);
FI_CHECKED bool fi_agent_send(const struct fi_agent_link *link, struct fi_bytes message);
/* Replaces the writer's content with one message, which is not empty. */
FI_CHECKED bool fi_agent_receive(const struct fi_agent_link *link, struct fi_writer *message);

#endif
