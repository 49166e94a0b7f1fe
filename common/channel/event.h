/*
 * What passes between the prover and its caller, and between the prover and its workers: one
 * request, then typed events, one to a packet.
 *
 * A screen locked during an upgrade runs the old module against the new prover. So none of these
 * numbers or layouts may change; a new layout takes a new request version. That module fails on a
 * type or a reason that it does not know, so news travels as the detail of an event that it does.
 */
#ifndef FACEIN_CHANNEL_EVENT_H
#define FACEIN_CHANNEL_EVENT_H

#include "common/formats/credential_line.h"
#include "common/proof/challenge.h"
#include "common/system/child.h"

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
    FI_OPERATION_STORE = 6,     /* create, and have the key store it if it can */
    FI_OPERATION_OBTAIN = 7,    /* the same, unless the key has stored some to recall */
    FI_OPERATION_RECALL = 8,    /* one key's stored credentials, its holder verified */
    FI_OPERATION_GLANCE = 9,    /* those that any key gives with no PIN or touch */
    FI_OPERATION_SET_PIN = 10,  /* set or change it */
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
    bool asks_first; /* no key blinks before FI_EVENT_ASK or FI_EVENT_NEED_PIN is answered */
    uint16_t timeout;
    uint16_t wait;
    const struct fi_suite *suite; /* for FI_OPERATION_CREATE */
    struct fi_challenge challenge;
    struct fi_binding binding;
    union {
        char socket[FI_SOCKET_PATH_SIZE]; /* an agent's */
        char label[FI_SOCKET_PATH_SIZE];  /* for the key to store with a new credential */
    };
    const struct fi_credentials *credentials;
};

enum fi_event_type {
    FI_EVENT_ERROR = 1,       /* final: see fi_event_reason(); perhaps credential and tries */
    FI_EVENT_PROOF = 2,       /* final: text */
    FI_EVENT_CREDENTIAL = 3,  /* text; final after FI_OPERATION_CREATE, with abilities */
    FI_EVENT_DONE = 4,        /* final after FI_OPERATION_INSPECT */
    FI_EVENT_PLUG_IN = 5,     /* or, with the detail FI_ON_ITS_SCREEN, unlock it */
    FI_EVENT_TOUCH = 6,       /* credential */
    FI_EVENT_FINGERPRINT = 7, /* credential; the detail may be FI_ON_ITS_SCREEN */
    FI_EVENT_BUSY = 8,        /* text names the other process, if known */
    FI_EVENT_OTHER_BUSY = 9,  /* the same, of a key other than the one in use */
    FI_EVENT_NEED_PIN = 10,   /* credential, tries; with asks_first, text: the device's path */
    FI_EVENT_OFFER_PIN = 11,  /* the key has none; the detail is its least length, or 0 */
    FI_EVENT_PIN = 12,        /* text: the reply to either; empty declines the offer */
    FI_EVENT_KEY = 13,        /* an answer, abilities, tries, text: its name; or reason */
    FI_EVENT_NEW_PIN = 14,    /* to a worker only: set this PIN first */
    FI_EVENT_PIN_SOON = 15,   /* something has been typed, and may follow as FI_EVENT_PIN */
    FI_EVENT_STORED = 16,     /* text: a credential that the key stores; see FI_FOR_ANOTHER_NAME */
    FI_EVENT_ASK = 17,        /* a key is about to blink; the same event in reply allows it */
};

struct fi_operation_traits {
    enum fi_event_type result; /* the event that ends it well */
    bool no_challenge;
    bool signs_here;     /* an attached key signs the challenge with an enrolled credential */
    bool may_set_pin;    /* FI_EVENT_OFFER_PIN is expected */
    bool describes_keys; /* FI_EVENT_KEY is expected, even of a key that is blocked */
    bool stores;         /* FI_EVENT_STORED is expected for the new credential, if it is */
    /*
     * FI_EVENT_STORED is expected for each stored credential, and a result that follows them has
     * no text. The result's reason is FI_UNSURE_HIDDEN if the key may store more.
     */
    bool recalls;
};

/* An unknown operation has no traits, and the prover refuses it. */
const struct fi_operation_traits *fi_traits(enum fi_operation operation);

enum fi_ability {
    FI_KEY_ANSWERED = 0x01,
    FI_KEY_TAKES_PIN = 0x02,
    FI_KEY_HAS_PIN = 0x04,
    FI_KEY_HAS_FINGERPRINT = 0x08, /* it verifies its holder by itself */
    FI_KEY_UNSURE = 0x10,          /* see fi_event_answer() */
    FI_KEY_MUST_VERIFY = 0x20,     /* a touch alone will not do for this request */
    FI_KEY_HAS_SCREEN = 0x40,      /* it verifies by itself, but has no fingerprint sensor */
};

#define FI_ON_ITS_SCREEN 1
#define FI_FOR_ANOTHER_NAME 1 /* the detail of a credential stored under another user name */
#define FI_STORED_MAX 16      /* the most that are recalled from a key */
#define FI_PINS_APART '\n'    /* between the PIN and the new one, in FI_OPERATION_SET_PIN */

enum fi_verdict {
    FI_CANNOT_TELL,
    FI_NOT_MINE, /* the only one that may be reported as "not enrolled" */
    FI_MINE,
};

/* What a key says, with no touch, when asked whether it holds one of the request's credentials. */
struct fi_answer {
    enum fi_verdict verdict;
    uint8_t credential;     /* the one it holds, claims or may hide; else FI_UNKNOWN */
    enum fi_reason because; /* for FI_CANNOT_TELL */
};

struct fi_event {
    uint8_t type;
    uint8_t reason;
    uint8_t credential; /* an index into the request's list */
    uint8_t tries;
    union {
        uint8_t abilities;
        uint8_t detail; /* in the events that carry no abilities */
    };
    char text[FI_CREDENTIAL_LINE_SIZE];
};

struct fi_event fi_event_of(enum fi_event_type type);
struct fi_event fi_event_error(enum fi_reason reason);
/* The reason of an FI_EVENT_ERROR. */
enum fi_reason fi_event_reason(const struct fi_event *event);
/* An FI_EVENT_KEY for a key that has answered. */
struct fi_event fi_event_key(struct fi_answer answer, uint8_t abilities, uint8_t tries);
/* The answer in an FI_EVENT_KEY. A key that gave none cannot tell, because of its trouble. */
struct fi_answer fi_event_answer(const struct fi_event *event, const struct fi_request *request);
/* Whether the key names a credential as its own, with or without proof. */
bool fi_answer_claims(struct fi_answer answer);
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
