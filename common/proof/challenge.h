/* The challenge C and the message M that the key signs; see facein-protocol(7). */
#ifndef FACEIN_PROOF_CHALLENGE_H
#define FACEIN_PROOF_CHALLENGE_H

#include "common/base/reason.h"
#include "common/base/wire.h"
#include "common/proof/command.h"
#include "common/proof/route.h"

#define FI_PROTOCOL_VERSION 1
#define FI_LONG_CHALLENGE_VERSION 2
#define FI_CHALLENGE_MARKER "FACEIN-C:"
#define FI_LINE_SIZE 511 /* a challenge or a proof as text, with its NUL */
#define FI_CHALLENGE_MAX 372
#define FI_NONCE_SIZE 32
#define FI_REPLY_KEY_SIZE 32
#define FI_USER_MAX 128
#define FI_SERVICE_MAX 64
#define FI_HOST_MAX 64
#define FI_ACTION_MAX 255
#define FI_BINDING_SIZE 32
#define FI_MESSAGE_SIZE 103

enum fi_purpose {
    FI_PURPOSE_LOGIN = 1,
    FI_PURPOSE_ENROLMENT = 2,
};

/* The route decides the layout: a long one has the last three members in place of the action. */
struct fi_challenge {
    enum fi_purpose purpose;
    enum fi_route route;
    bool verification_required;
    bool action_shortened;
    uint8_t nonce[FI_NONCE_SIZE];
    char user[FI_USER_MAX + 1];
    char service[FI_SERVICE_MAX + 1];
    char host[FI_HOST_MAX + 1];
    char action[FI_ACTION_MAX + 1];
    bool code_required;
    uint8_t reply_key[FI_REPLY_KEY_SIZE]; /* zero on route window */
    struct fi_command command;
};

/* The SHA-256 fingerprint of an SSH host key; absent on routes that are not bound. */
struct fi_binding {
    bool present;
    uint8_t fingerprint[FI_BINDING_SIZE];
};

struct fi_message {
    uint8_t bytes[FI_MESSAGE_SIZE];
};

/* Sets the user, service, this host's name and as much of the action as fits. */
FI_CHECKED bool fi_challenge_describe(struct fi_challenge *challenge, const char *user,
                                      const char *service, const char *action,
                                      struct fi_fault *fault);
/* C, in the layout that its route calls for. */
void fi_challenge_write(struct fi_writer *writer, const struct fi_challenge *challenge);
/* A command is never shortened, so a long challenge may fail this, with FI_TOO_LONG. */
FI_CHECKED bool fi_challenge_fits(const struct fi_challenge *challenge, struct fi_fault *fault);
FI_CHECKED bool fi_long_challenge_read(struct fi_challenge *challenge, struct fi_bytes bytes,
                                       struct fi_fault *fault);
/* Only a short challenge travels as a line. */
FI_CHECKED bool fi_challenge_format(const struct fi_challenge *challenge,
                                    char line[static FI_LINE_SIZE]);
/* A version other than ours gives FI_UPGRADE_CLIENT or FI_UPGRADE_SERVER. */
FI_CHECKED bool fi_challenge_parse(struct fi_challenge *challenge, struct fi_span line,
                                   struct fi_fault *fault);

void fi_binding_write(struct fi_writer *writer, const struct fi_binding *binding);
void fi_binding_read(struct fi_reader *reader, struct fi_binding *binding);

FI_CHECKED bool fi_message_build(struct fi_message *message, const struct fi_challenge *challenge,
                                 const struct fi_binding *binding);

#endif
