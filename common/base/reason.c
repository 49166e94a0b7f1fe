#include "common/base/reason.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/text.h"

#define UNSURE "cannot tell whether the key is enrolled, as "
#define TEST_ALONE "; attach it alone and run 'facein test'"

static const struct fi_reason_info reasons[FI_REASON_END] = {
    [FI_SYSTEM_ERROR] = {"system-error", FI_OUTCOME_SYSTEM, "a system call failed"},
    [FI_NO_KEY] = {"no-key", FI_OUTCOME_UNAVAILABLE,
                   "no security key found; plug in an enrolled key"},
    [FI_NO_PERMISSION] =
        {"no-permission", FI_OUTCOME_UNAVAILABLE,
         "no permission to open the security key; use a session at this machine's own screen"},
    [FI_FOREIGN_KEY] = {"foreign-key", FI_OUTCOME_UNAVAILABLE,
                        "the attached key is not enrolled for this user; plug in one that is"},
    [FI_KEY_FAULT] = {"key-fault", FI_OUTCOME_UNAVAILABLE,
                      "the key gave a reply that makes no sense; unplug it and try again"},
    [FI_KEY_HUNG] = {"key-hung", FI_OUTCOME_UNAVAILABLE,
                     "the key does not answer; unplug it and try again"},
    [FI_KEY_UNPLUGGED] = {"key-unplugged", FI_OUTCOME_UNAVAILABLE,
                          "the key was unplugged; plug it in and try again"},
    [FI_KEY_BUSY] = {"key-busy", FI_OUTCOME_UNAVAILABLE,
                     "the key is busy with another program's request; end that one and try again"},
    [FI_NO_TOUCH] = {"no-touch", FI_OUTCOME_UNAVAILABLE,
                     "no touch in time; try again and touch the key while it blinks"},
    [FI_REFUSED] = {"refused", FI_OUTCOME_UNAVAILABLE, "the request was refused where the key is"},
    [FI_CANNOT_VERIFY] = {"cannot-verify", FI_OUTCOME_UNAVAILABLE,
                          "a PIN or fingerprint is required and the key has neither; give it a PIN "
                          "or set verify=touch"},
    [FI_PIN_NEEDED] =
        {"pin-needed", FI_OUTCOME_UNAVAILABLE,
         "the key needs its PIN and this service may not ask; set pin=ask or verify=touch for it"},
    [FI_PIN_WRONG] = {"pin-wrong", FI_OUTCOME_WRONG, "wrong PIN"},
    [FI_PIN_REPLUG] = {"pin-replug", FI_OUTCOME_WRONG,
                       "too many wrong PINs in a row; unplug the key and plug it in again"},
    [FI_PIN_BLOCKED] =
        {"pin-blocked", FI_OUTCOME_WRONG,
         "the key's PIN is blocked; use another key, since only a reset clears that"},
    [FI_PIN_RESERVED] =
        {"pin-reserved", FI_OUTCOME_UNAVAILABLE,
         "the key's last PIN tries are kept for a prompt that you can see, in its owner's session; "
         "run 'facein test', or unplug the key to use a password"},
    [FI_PIN_POLICY] = {"pin-policy", FI_OUTCOME_UNAVAILABLE,
                       "the key demands a new or longer PIN; set one with 'facein pin'"},
    [FI_FINGERPRINT_WRONG] = {"fingerprint-wrong", FI_OUTCOME_WRONG,
                              "the fingerprint was not recognised"},
    [FI_BAD_SIGNATURE] =
        {"bad-signature", FI_OUTCOME_WRONG,
         "the key's signature does not fit the enrolled public key; enrol the key again"},
    [FI_ALREADY_ENROLLED] = {"already-enrolled", FI_OUTCOME_UNAVAILABLE,
                             "this key is already enrolled; plug in a different one"},
    [FI_SEVERAL_KEYS] =
        {"several-keys", FI_OUTCOME_UNAVAILABLE,
         "several keys that are not enrolled are attached; unplug all but one of them"},
    [FI_SUITE_UNSUPPORTED] = {"suite-unsupported", FI_OUTCOME_UNAVAILABLE,
                              "the key cannot make that type of credential; use --type es256"},
    [FI_WRONG_ROUTE] = {"wrong-route", FI_OUTCOME_WRONG,
                        "the challenge was made for another route, so somebody may be relaying it"},
    [FI_NO_AGENT] = {"no-agent", FI_OUTCOME_UNAVAILABLE,
                     "no forwarded agent can answer; connect with 'facein ssh' or, for the route "
                     "ssh-agent, with 'ssh -A' and an enrolled key in the agent"},
    [FI_AGENT_FAULT] =
        {"agent-fault", FI_OUTCOME_UNAVAILABLE,
         "the forwarded agent gave no usable reply; connect again with 'facein ssh'"},
    [FI_UPGRADE_CLIENT] =
        {"upgrade-client", FI_OUTCOME_UNAVAILABLE,
         "the server speaks a newer protocol; upgrade FaceIn on the client, where the key is"},
    [FI_UPGRADE_SERVER] = {"upgrade-server", FI_OUTCOME_UNAVAILABLE,
                           "the client speaks a newer protocol; upgrade FaceIn on the server"},
    [FI_PROVER_FAULT] = {"prover-fault", FI_OUTCOME_SYSTEM,
                         "the prover failed; reinstall FaceIn if this persists"},
    [FI_KEY_LOCKED] = {"key-locked", FI_OUTCOME_UNAVAILABLE,
                       "the key is locked; unlock it and try again"},
    [FI_KEY_REFUSED] = {"key-refused", FI_OUTCOME_UNAVAILABLE,
                        "the request was refused on the key, or its own time ran out"},
    [FI_UNSURE_UNPROVEN] = {"key-unsure", FI_OUTCOME_UNAVAILABLE,
                            UNSURE "it says so but gives no proof" TEST_ALONE},
    [FI_UNSURE_HIDDEN] = {"key-unsure", FI_OUTCOME_UNAVAILABLE,
                          UNSURE "it may hide a credential until it has its PIN" TEST_ALONE},
    [FI_UNSURE_UNTIL_PIN] = {"key-unsure", FI_OUTCOME_UNAVAILABLE,
                             UNSURE "it will not say without its PIN; attach it alone, and use a "
                                    "prompt that you can see"},
    [FI_UNSURE_UNTIL_TOUCH] = {"key-unsure", FI_OUTCOME_UNAVAILABLE,
                               UNSURE "it refuses the question" TEST_ALONE},
    [FI_NO_SECRET] = {"no-secret", FI_OUTCOME_UNAVAILABLE,
                      "the key lacks the hmac-secret extension; use another key"},
    [FI_SECRET_UNTOUCHED] =
        {"key-weak", FI_OUTCOME_UNAVAILABLE,
         "the key's firmware gives its secret with no touch; update it, or use another key"},
    [FI_SECRET_UNVERIFIED] =
        {"key-weak", FI_OUTCOME_UNAVAILABLE,
         "the key's firmware gives its secret with no PIN; update it, or use another key"},
    [FI_VERIFIED] = {"verified", FI_OUTCOME_VERIFIED, "the proof is valid"},
    [FI_NO_MEMORY] = {"no-memory", FI_OUTCOME_MEMORY, "out of memory"},
    [FI_CONVERSATION_FAILED] = {"conversation-failed", FI_OUTCOME_CONVERSATION,
                                "the prompt could not be shown or was not answered"},
    [FI_BAD_SETTING] = {"bad-setting", FI_OUTCOME_SETTING,
                        "a setting is wrong; see facein.conf(5)"},
    [FI_UNKNOWN_USER] = {"unknown-user", FI_OUTCOME_NO_USER, "there is no such user"},
    [FI_UNENROLLED] = {"unenrolled", FI_OUTCOME_NO_USER,
                       "no key is enrolled for this user; run 'sudo facein enroll', or on a server "
                       "'sudo facein add'"},
    [FI_FILE_UNSAFE] = {"file-unsafe", FI_OUTCOME_UNAVAILABLE,
                        "a file is not root's alone to write"},
    [FI_FILE_UNREADABLE] = {"file-unreadable", FI_OUTCOME_UNAVAILABLE, "a file cannot be read"},
    [FI_FILE_UNWRITABLE] = {"file-unwritable", FI_OUTCOME_SYSTEM, "a file cannot be written"},
    [FI_FILE_DAMAGED] = {"file-damaged", FI_OUTCOME_UNAVAILABLE,
                         "the registry is damaged; 'facein list' names the line"},
    [FI_BAD_INPUT] = {"bad-input", FI_OUTCOME_SYSTEM, "the input is not valid"},
    [FI_EXPIRED] = {"expired", FI_OUTCOME_UNAVAILABLE,
                    "the enrolment has expired; enrol the key again"},
    [FI_REVOKED] = {"revoked", FI_OUTCOME_UNAVAILABLE, "the key has been revoked; enrol another"},
    [FI_NO_ROUTE] =
        {"no-route", FI_OUTCOME_UNAVAILABLE,
         "no allowed route leads to a key from this session; see routes= in pam_facein(8)"},
    [FI_SKIPPED] = {"skipped", FI_OUTCOME_UNAVAILABLE, "skipped"},
    [FI_CANCELLED] = {"cancelled", FI_OUTCOME_UNAVAILABLE, "cancelled"},
    [FI_LATE] = {"late", FI_OUTCOME_UNAVAILABLE, "the answer came too late; try again"},
    [FI_NONCE_SPENT] = {"nonce-spent", FI_OUTCOME_WRONG, "the challenge has already been answered"},
    [FI_MALFORMED] = {"malformed", FI_OUTCOME_WRONG,
                      "the text is cut short or is not from FaceIn; copy the whole line"},
    [FI_UNKNOWN_KEY] = {"unknown-key", FI_OUTCOME_WRONG,
                        "the proof is from a key that does not count for this user here"},
    [FI_WRONG_HOST] = {"wrong-host", FI_OUTCOME_WRONG,
                       "the proof was made for another host; check host_keys= in facein.conf(5)"},
    [FI_NO_PRESENCE] = {"no-presence", FI_OUTCOME_WRONG, "the key did not report a touch"},
    [FI_NO_VERIFICATION] = {"no-verification", FI_OUTCOME_WRONG,
                            "the key did not report a PIN or fingerprint check"},
    [FI_BAD_FLAGS] = {"bad-flags", FI_OUTCOME_WRONG,
                      "the key reported data that a login never carries"},
    [FI_BAD_PROOF] = {"bad-proof", FI_OUTCOME_WRONG, "the proof is wrong"},
    [FI_COUNTER_ROLLBACK] = {"counter-rollback", FI_OUTCOME_WRONG,
                             "the key's counter went back, so it may have been cloned; revoke it"},
    [FI_REGISTRY_DOWN] = {"registry-down", FI_OUTCOME_UNAVAILABLE,
                          "the registry command failed; use a key enrolled on this host"},
    [FI_TOO_LONG] = {"too-long", FI_OUTCOME_UNAVAILABLE,
                     "the command is too long to be shown for approval; keep it, with its "
                     "directory, under 2,900 bytes"},
    [FI_NO_WINDOW] = {"no-window", FI_OUTCOME_UNAVAILABLE,
                      "no window can ask you from here; run 'facein window' on the desktop"},
    [FI_RELAY_DOWN] = {"relay-down", FI_OUTCOME_UNAVAILABLE,
                       "the relay failed; try again, or check relay="},
    [FI_NO_ANSWER] = {"no-answer", FI_OUTCOME_UNAVAILABLE,
                      "no phone answered in time; try again and open the link"},
    [FI_PHONE_BUSY] = {"phone-busy", FI_OUTCOME_UNAVAILABLE,
                       "the phone has been asked too often; try again later"},
    [FI_WRONG_CODE] = {"wrong-code", FI_OUTCOME_WRONG,
                       "that is not the code that the phone shows; start again"},
    [FI_BAD_CLIENT_DATA] = {"bad-client-data", FI_OUTCOME_WRONG,
                            "the page was inside another site's frame; open the link on its own"},
};

const struct fi_reason_info *fi_reason_info(enum fi_reason reason)
{
    const bool known = (size_t)reason < FI_COUNT(reasons) && reasons[reason].token != NULL;
    return &reasons[known ? reason : FI_SYSTEM_ERROR];
}

enum fi_reason fi_reason_from_prover(uint8_t number)
{
    const bool allowed = number < FI_FIRST_LOCAL_REASON && reasons[number].token != NULL;
    return allowed ? (enum fi_reason)number : FI_PROVER_FAULT;
}

enum fi_reason fi_reason_in_first_release(enum fi_reason reason)
{
    switch (reason) {
    case FI_KEY_LOCKED:
        return FI_KEY_HUNG;
    case FI_NO_WINDOW:
        return FI_NO_AGENT;
    case FI_KEY_REFUSED:
        return FI_REFUSED;
    case FI_NO_SECRET:
    case FI_SECRET_UNTOUCHED:
    case FI_SECRET_UNVERIFIED:
        return FI_KEY_FAULT;
    case FI_UNSURE_UNPROVEN:
    case FI_UNSURE_HIDDEN:
    case FI_UNSURE_UNTIL_PIN:
    case FI_UNSURE_UNTIL_TOUCH:
        return FI_FOREIGN_KEY; /* after which the next route is still tried */
    default:
        return reason;
    }
}

bool fi_fail(struct fi_fault *fault, enum fi_reason reason)
{
    return fi_failf(fault, reason, "%s", fi_reason_info(reason)->sentence);
}

bool fi_failf(struct fi_fault *fault, enum fi_reason reason, const char *format, ...)
{
    va_list arguments;

    fault->reason = reason;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    return false;
}

bool fi_fail_errno(struct fi_fault *fault, enum fi_reason reason, const char *format, ...)
{
    const int error = errno;
    char buffer[128];
    va_list arguments;

    fault->reason = error == ENOMEM ? FI_NO_MEMORY : reason;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    fi_append(fault->message, sizeof fault->message, ": %s",
              strerror_r(error, buffer, sizeof buffer));
    return false;
}

bool fi_fail_at(struct fi_fault *fault, const char *format, ...)
{
    const struct fi_fault inner = *fault;
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
    fi_append(fault->message, sizeof fault->message, ": %s", inner.message);
    return false;
}
