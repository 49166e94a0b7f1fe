/* Why an attempt ended: one vocabulary for return codes, the audit line and messages. */
#ifndef FACEIN_BASE_REASON_H
#define FACEIN_BASE_REASON_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/attributes.h"

/*
 * Zero is a failure, so cleared memory admits nobody. The prover sends these numbers to modules
 * of earlier releases that are still loaded in a screen locker: never renumber them.
 */
enum fi_reason {
    FI_SYSTEM_ERROR = 0,

    /* What a prover may report. */
    FI_NO_KEY = 1,
    FI_NO_PERMISSION = 2,
    FI_FOREIGN_KEY = 3,
    FI_KEY_FAULT = 4,
    FI_KEY_HUNG = 5,
    FI_KEY_UNPLUGGED = 6,
    FI_KEY_BUSY = 7,
    FI_NO_TOUCH = 8,
    FI_REFUSED = 9,
    FI_CANNOT_VERIFY = 10,
    FI_PIN_NEEDED = 11,
    FI_PIN_WRONG = 12,
    FI_PIN_REPLUG = 13,
    FI_PIN_BLOCKED = 14,
    FI_PIN_RESERVED = 15,
    FI_PIN_POLICY = 16,
    FI_FINGERPRINT_WRONG = 17,
    FI_BAD_SIGNATURE = 18,
    FI_ALREADY_ENROLLED = 19,
    FI_SEVERAL_KEYS = 20,
    FI_SUITE_UNSUPPORTED = 21,
    FI_WRONG_ROUTE = 22,
    FI_NO_AGENT = 23,
    FI_AGENT_FAULT = 24,
    FI_UPGRADE_CLIENT = 25,
    FI_UPGRADE_SERVER = 26,
    FI_PROVER_FAULT = 27,

    /* The first release does not know these: see fi_reason_in_first_release(). */
    FI_KEY_LOCKED = 28,
    FI_KEY_REFUSED = 29,
    FI_UNSURE_UNPROVEN = 30,    /* the key says yes, with a signature that does not fit */
    FI_UNSURE_HIDDEN = 31,      /* it says no, as it would of a credential that it hides */
    FI_UNSURE_UNTIL_PIN = 32,   /* it answers only once its holder is verified */
    FI_UNSURE_UNTIL_TOUCH = 33, /* it refuses a silent request for some other cause */
    FI_NO_SECRET = 34,          /* the key lacks hmac-secret */
    FI_SECRET_UNTOUCHED = 35,
    FI_SECRET_UNVERIFIED = 36,

    /* What only the verifying side may conclude. */
    FI_FIRST_LOCAL_REASON = 64,
    FI_VERIFIED = FI_FIRST_LOCAL_REASON,
    FI_NO_MEMORY,
    FI_CONVERSATION_FAILED,
    FI_BAD_SETTING,
    FI_UNKNOWN_USER,
    FI_UNENROLLED,
    FI_FILE_UNSAFE,
    FI_FILE_UNREADABLE,
    FI_FILE_UNWRITABLE,
    FI_FILE_DAMAGED,
    FI_BAD_INPUT,
    FI_EXPIRED,
    FI_REVOKED,
    FI_NO_ROUTE,
    FI_SKIPPED,
    FI_CANCELLED,
    FI_LATE,
    FI_NONCE_SPENT,
    FI_MALFORMED,
    FI_UNKNOWN_KEY,
    FI_WRONG_HOST,
    FI_NO_PRESENCE,
    FI_NO_VERIFICATION,
    FI_BAD_FLAGS,
    FI_BAD_PROOF,
    FI_COUNTER_ROLLBACK,
    FI_REGISTRY_DOWN,
    FI_TOO_LONG,
    FI_NO_WINDOW,
    FI_RELAY_DOWN,
    FI_NO_ANSWER,
    FI_PHONE_BUSY,
    FI_WRONG_CODE,
    FI_BAD_CLIENT_DATA,
    FI_REASON_END
};

/* The classes of reason that the module tells apart in its return code. */
enum fi_outcome {
    FI_OUTCOME_SYSTEM,
    FI_OUTCOME_MEMORY,
    FI_OUTCOME_CONVERSATION,
    FI_OUTCOME_SETTING,
    FI_OUTCOME_NO_USER,
    FI_OUTCOME_UNAVAILABLE,
    FI_OUTCOME_WRONG,
    FI_OUTCOME_VERIFIED,
};

struct fi_reason_info {
    const char *token; /* the audit line's reason= */
    enum fi_outcome outcome;
    const char *sentence; /* cause and remedy, for people */
};

const struct fi_reason_info *fi_reason_info(enum fi_reason reason);
/* A number from a prover or an agent. Anything it has no right to say is FI_PROVER_FAULT. */
enum fi_reason fi_reason_from_prover(uint8_t number);
/* The nearest reason that the first release knows. It takes any other for a broken prover. */
enum fi_reason fi_reason_in_first_release(enum fi_reason reason);

/* A failure and its message, which is safe to show: outside text in it has been escaped. */
struct fi_fault {
    enum fi_reason reason;
    char message[480];
};

/* Each fills in the fault and returns false. */
bool fi_fail(struct fi_fault *fault, enum fi_reason reason);
bool fi_failf(struct fi_fault *fault, enum fi_reason reason, const char *format, ...)
    FI_PRINTF(3, 4);
/* Adds ": " and errno's text. ENOMEM gives FI_NO_MEMORY. */
bool fi_fail_errno(struct fi_fault *fault, enum fi_reason reason, const char *format, ...)
    FI_PRINTF(3, 4);
/* Puts a place such as "FILE:LINE" and ": " before the message. */
bool fi_fail_at(struct fi_fault *fault, const char *format, ...) FI_PRINTF(2, 3);

#endif
