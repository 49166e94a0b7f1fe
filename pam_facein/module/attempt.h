/* One call of pam_sm_authenticate. All state lives here, on its stack. */
#ifndef FACEIN_MODULE_ATTEMPT_H
#define FACEIN_MODULE_ATTEMPT_H

#include <security/pam_modules.h>

#include "common/channel/prover_call.h"
#include "common/settings/service.h"
#include "common/settings/settings.h"
#include "common/verifier/verifier.h"

/* What the calling program and its session look like. */
struct caller {
    const char *service_name;
    const struct service *service;
    struct service adapted;  /* what service points to, once the settings are known */
    const char *remote_host; /* "" if none */
    bool is_sshd;
    bool names_remote_host; /* or is a network server, whatever it names */
    bool prompt_replaced;   /* sudo -S or -p: the user may take a PIN prompt for a password's */
    bool is_sudo_rs;
    bool mute; /* sudo-rs with no terminal: any message fails, and it then refuses even a success */
    char action[FI_ACTION_MAX + 2];
};

/* What sudo's earlier tries in this process came to; see history.c. */
struct history {
    uint8_t calls;
    bool settled;
    bool told_of_absence;
    enum fi_reason reason;
    uint8_t wrong_pins;
    uint8_t salt[16];
    uint8_t last_pin_digest[32];
};

struct attempt {
    pam_handle_t *pamh;
    bool silent;
    const char *user;
    struct caller caller;
    struct fi_settings settings;
    struct history *history; /* NULL unless the caller retries by itself */
    struct fi_credentials credentials;
    struct fi_host_keys host_keys;

    /* For the audit line. */
    enum fi_route route;
    bool named_key;
    struct fi_key_id key_id;
    char key_label[FI_LABEL_MAX + 1];
    uint8_t flags;

    /* If set, all that a stranger at the far end may learn of a failure. */
    const char *public_message;

    /* The only answer that some callers give, which may be a password longer than any PIN. */
    bool took_only_answer;
    char only_answer[PAM_MAX_RESP_SIZE + 1];
};

/* caller.c */
void caller_describe(struct caller *caller, pam_handle_t *pamh);
bool caller_is_remote(const struct attempt *attempt);
struct fi_routes caller_routes(const struct attempt *attempt);
enum fi_pin_mode caller_pin_mode(const struct attempt *attempt);

/* conversation.c */
void conversation_say(const struct attempt *attempt, int style, const char *text);
/* A reply that does not fit is cut to size - 1 bytes. */
FI_CHECKED bool conversation_ask(const struct attempt *attempt, int style, const char *prompt,
                                 char *reply, size_t size, struct fi_fault *fault);
struct fi_dialogue conversation_dialogue(struct attempt *attempt, const char *approval);
void conversation_explain(const struct attempt *attempt, const struct fi_fault *fault);
void conversation_end(struct attempt *attempt, bool verified);

/* screen.c */
/* Applies the settings that describe the caller. False if they leave this service out. */
FI_CHECKED bool screen_adapt(struct attempt *attempt, struct fi_fault *fault);
/* With start=ask, waits for the person. False if what they typed is not for the key. */
FI_CHECKED bool screen_ask_first(struct attempt *attempt, struct fi_fault *fault);

/* fallback.c */
bool fallback_is_absent(const char *service);
/* For users with no key enrolled as well. */
bool fallback_is_absent_for_all(const char *service);

/* history.c */
FI_CHECKED bool history_open(struct attempt *attempt, struct fi_fault *fault);
/* False if this very PIN has just been found wrong. */
bool history_admit_pin(struct history *history, const struct fi_pin *pin);
void history_record(const struct attempt *attempt, enum fi_reason reason);

/* audit.c */
void audit_attempt(const struct attempt *attempt, int code, const struct fi_fault *outcome);
void audit_damage(void *attempt, const char *message);
void audit_debug(const struct attempt *attempt, const char *topic, const char *text);

/* authenticate.c: true only if a proof has been verified. */
FI_CHECKED bool authenticate(struct attempt *attempt, int argc, const char **argv,
                             struct fi_fault *fault);

#endif
