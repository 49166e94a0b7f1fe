/*
 * What passes between the prover and its caller, and between the prover and its workers: one
 * request, then typed events, one to a packet.
 *
 * A screen locked during an upgrade runs the old module against the new prover. So none of these
 * numbers or layouts may change; a new layout takes a new request version.
 */
#ifndef FACEIN_EVENT_H
#define FACEIN_EVENT_H

#include "common/challenge.h"
#include "common/child.h"
#include "common/credential_line.h"

#define FI_UNKNOWN 0xff /* for a credential's index or a count of tries */
#define FI_PIN_MIN 4
#define FI_PIN_SIZE 64 /* CTAP's longest PIN, and a NUL */
#define FI_PIN_RESERVE 3
#define FI_SOCKET_PATH_SIZE 108

enum fi_operation {
    FI_OPERATION_PROVE = 1,     /* with an attached key */
    FI_OPERATION_CREATE = 2,    /* a credential, on a key that holds none of those given */
    FI_OPERATION_INSPECT = 3,   /* describe each attached key */
    FI_OPERATION_AGENT = 4,     /* ask a forwarded FaceIn agent for the proof */
    FI_OPERATION_SSH_AGENT = 5, /* prove with a stock agent's signature */
};

enum fi_pin_mode {
    FI_PIN_MODE_NEVER = 0,
    FI_PIN_MODE_UNSEEN = 1, /* the user may not see the prompt: keep FI_PIN_RESERVE tries */
    FI_PIN_MODE_SEEN = 2,
};

struct fi_request {
    enum fi_operation operation;
    enum fi_route channel; /* how the challenge came; it must name the same route */
    enum fi_pin_mode pin_mode;
    uint16_t timeout;
    uint16_t wait;
    const struct fi_suite *suite; /* for FI_OPERATION_CREATE */
    struct fi_challenge challenge;
    struct fi_binding binding;
    char socket[FI_SOCKET_PATH_SIZE]; /* an agent's */
    const struct fi_credentials *credentials;
};

enum fi_event_type {
    FI_EVENT_ERROR = 1,      /* final: reason, and perhaps credential and tries */
    FI_EVENT_PROOF = 2,      /* final: text */
    FI_EVENT_CREDENTIAL = 3, /* text; final after FI_OPERATION_CREATE, with abilities */
    FI_EVENT_DONE = 4,       /* final after FI_OPERATION_INSPECT */
    FI_EVENT_PLUG_IN = 5,
    FI_EVENT_TOUCH = 6,       /* credential */
    FI_EVENT_FINGERPRINT = 7, /* credential */
    FI_EVENT_BUSY = 8,        /* text names the other process, if known */
    FI_EVENT_OTHER_BUSY = 9,  /* the same, of a key other than the one in use */
    FI_EVENT_NEED_PIN = 10,   /* credential, tries */
    FI_EVENT_OFFER_PIN = 11,  /* the key has none */
    FI_EVENT_PIN = 12,        /* text: the reply to either; empty declines the offer */
    FI_EVENT_KEY = 13,        /* credential, abilities, tries, text: its name; or reason */
    FI_EVENT_NEW_PIN = 14,    /* to a worker only: set this PIN first */
};

enum fi_ability {
    FI_KEY_ANSWERED = 0x01,
    FI_KEY_TAKES_PIN = 0x02,
    FI_KEY_HAS_PIN = 0x04,
    FI_KEY_HAS_FINGERPRINT = 0x08,
    FI_KEY_MAY_HIDE = 0x10, /* the credential is a guess: the key shows it only after the PIN */
};

struct fi_event {
    uint8_t type;
    uint8_t reason;
    uint8_t credential; /* an index into the request's list */
    uint8_t tries;
    uint8_t abilities;
    char text[FI_CREDENTIAL_LINE_SIZE];
};

struct fi_event fi_event_of(enum fi_event_type type);
struct fi_event fi_event_error(enum fi_reason reason);
FI_CHECKED bool fi_event_decode(struct fi_event *event, struct fi_bytes packet);
bool fi_event_send(int channel, const struct fi_event *event);
enum fi_receipt fi_event_receive(int channel, struct fi_event *event, int wait_milliseconds);

FI_CHECKED bool fi_request_send(int channel, const struct fi_request *request);
/* The request points to credentials, which the caller frees. */
FI_CHECKED bool fi_request_receive(int channel, struct fi_request *request,
                                   struct fi_credentials *credentials);
/* How long a key may take to say which of the request's credentials it holds. */
int64_t fi_request_probe_milliseconds(const struct fi_request *request);

#endif
