/* One call of pam_sm_authenticate. All state lives here, on its stack. */
#ifndef FACEIN_MODULE_ATTEMPT_H
#define FACEIN_MODULE_ATTEMPT_H

#include <security/pam_modules.h>

#include "common/channel/password_check.h"
#include "common/channel/prover_call.h"
#include "common/registry/keyring.h"
#include "common/settings/service.h"
#include "common/settings/settings.h"
#include "common/system/seat.h"
#include "common/verifier/verifier.h"

/* Who or what answers a prompt, as far as the module knows. */
enum sight {
    SIGHT_UNSURE,   /* perhaps a person who sees it */
    SIGHT_SURE,     /* a person who sees it as it is */
    SIGHT_TERMINAL, /* a person at sudo's terminal, but sudoers may reword it */
    SIGHT_REWORDED, /* the same, and sudo -p does reword it */
    SIGHT_FED,      /* standard input */
    SIGHT_ASKPASS,
    SIGHT_BLIND, /* text typed beforehand */
};

/* What the calling program and its session look like. */
struct caller {
    const char *service_name;
    const struct fi_service *service;
    struct fi_service adapted; /* what service points to, once the settings are known */
    const char *remote_host;   /* "" if none */
    bool is_sshd;
    bool names_remote_host; /* or is a network server, whatever it names */
    bool prompt_replaced;   /* sudo -S or -p: the user may take a PIN prompt for a password's */
    bool awaits_prompt;     /* a program reads the prompts, and answers when it sees a password's */
    bool may_lack_askpass;  /* a prompt that fails makes sudo refuse even a success */
    enum sight sight;       /* of a command; see caller_sight() */
    bool names_askpass;     /* sudo -A */
    bool is_sudo_rs;
    bool mute; /* sudo-rs with no terminal: any message fails, and it then refuses even a success */
    struct fi_seat seat;
    char action[FI_ACTION_MAX + 2];
};

/* What sudo's earlier tries in this process came to; see history.c. */
struct history {
    uint8_t calls;
    bool settled;
    bool told_of_absence;
    bool took_answer;
    bool asked_phone; /* in vain, so that a retry for another route does not ring it again */
    enum fi_reason reason;
    uint8_t wrong_pins;
    uint16_t window_seconds; /* of the timeout, that the window has used up */
    uint8_t salt[16];
    uint8_t last_pin_digest[32];
};

/* What is known of an answer that may be the PIN or a password; see pin.c. */
struct answer {
    bool checked;
    enum fi_password_check password;
    bool went_to_key;
    bool abandoned; /* at our own prompt, so sudo has not seen the Ctrl-C */
    bool yields;    /* it is the password, found before any PIN was asked for */
};

/* What the stack does when FaceIn finds no key. */
enum fallback {
    FALLBACK_UNKNOWN,
    FALLBACK_PRESENT,
    FALLBACK_IN_VAIN, /* later modules run, and cannot admit */
    FALLBACK_CUT_OFF,
};

enum retry {
    RETRY_AS_BEFORE,
    RETRY_UNAVAILABLE,
    RETRY_ENDS_SUDO,
    RETRY_STOPS_STACK,
};

/* The user's sealed keyring password, on its way to later modules; see keyring.c. */
struct keyring {
    const char *owner;
    struct fi_keyring stored;
    uint64_t sealed; /* a bit for each of the route's credentials that has a seal */
    bool has_secret;
    struct fi_keyring_secret secret;
    struct fi_fault trouble;
};

struct attempt {
    pam_handle_t *pamh;
    bool silent;
    const char *user;
    struct caller caller;
    struct fi_settings settings;
    struct history *history; /* NULL unless the caller retries by itself */
    struct job *job;         /* NULL unless it runs a command; see job.c */
    struct fi_credentials credentials;
    struct fi_host_keys host_keys;
    bool window_found_no_key;
    bool window_refused; /* the person said no, so sudo is not to ask for a password */
    struct keyring keyring;

    /* For the audit line. */
    enum fi_route route;
    bool named_key;
    struct fi_key_id key_id;
    char key_label[FI_LABEL_MAX + 1];
    uint8_t flags;

    /* If set, all that a stranger at the far end may learn of a failure. */
    const char *public_message;

    /* The answer to a prompt that may be unseen, which may be a password longer than any PIN. */
    bool took_only_answer;
    char only_answer[PAM_MAX_RESP_SIZE + 1];
    struct answer answer;
    struct filter *filter;         /* see withhold.c */
    const struct fi_child *prover; /* that asks for the PIN */
};

/* caller.c */
void caller_describe(struct caller *caller, pam_handle_t *pamh);
/* What the command is shown as, given its argv[0]. */
const char *caller_program(const struct caller *caller, struct fi_span called);
/* PAM_TTY, or "". */
const char *caller_terminal(const struct attempt *attempt);
bool caller_is_remote(const struct attempt *attempt);
struct fi_routes caller_routes(const struct attempt *attempt);
enum fi_route caller_last_route(const struct attempt *attempt);
enum sight caller_sight(const struct attempt *attempt);
/* Whether the answer comes whatever the prompt says. */
bool sight_is_scripted(enum sight sight);
/* Whether the program was started by the account itself, or by root as a console login is. */
bool caller_is_owner(const struct attempt *attempt);
enum fi_pin_mode caller_pin_mode(const struct attempt *attempt);

/* command.c */
/* After FI_TOO_LONG, the command holds as much as fits. */
FI_CHECKED bool command_gather(struct fi_command *command, const struct attempt *attempt,
                               struct fi_fault *fault);

/* conversation.c */
void conversation_say(const struct attempt *attempt, int style, const char *text);
/* A reply that does not fit is cut to size - 1 bytes. */
FI_CHECKED bool conversation_ask(const struct attempt *attempt, int style, const char *prompt,
                                 char *reply, size_t size, struct fi_fault *fault);
void conversation_show(const struct attempt *attempt, const struct fi_event *event,
                       const char *text);
void conversation_explain(const struct attempt *attempt, const struct fi_fault *fault);
typedef int conversation_function(int count, const struct pam_message **messages,
                                  struct pam_response **replies, void *context);
const struct pam_conv *conversation_of(pam_handle_t *pamh);
/* Takes a function of ours out from before the caller's. False if it may still be called. */
bool conversation_restore(pam_handle_t *pamh, conversation_function *ours,
                          const struct pam_conv *callers);

/* job.c */
FI_CHECKED bool job_enter(struct attempt *attempt, struct fi_fault *fault);
/* Before a route is tried. */
FI_CHECKED bool job_take_turn(const struct attempt *attempt, struct fi_fault *fault);
/* Whether the caller was told to end, lost its terminal, or was interrupted before its turn. */
bool job_is_over(const struct attempt *attempt);
/* The same, or Ctrl-C. Every wait polls this. */
bool attempt_is_cancelled(const struct attempt *attempt);
void job_leave(const struct attempt *attempt, bool verified);
/* The stack has admitted, perhaps by a later module that asked nothing. */
void job_admit(pam_handle_t *pamh);

/* pin.c */
bool pin_answer_is_password(struct attempt *attempt);
struct fi_dialogue pin_dialogue(struct attempt *attempt, const char *approval);
/* For a key that needs no PIN: true, with the fault set, if the caller has the password ready. */
bool pin_finds_password_first(struct attempt *attempt, struct fi_fault *fault);
/* After a failure, before it is explained. */
void pin_conclude(struct attempt *attempt, struct fi_fault *failure);
/* Hands the answer to later modules, or keeps it from them. */
void pin_end(struct attempt *attempt, enum fi_reason reason);

/* password.c */
enum fi_password_check password_check(const struct attempt *attempt, const char *text);
/* Whether standard input can be read, or has ended. */
bool password_input_is_ready(void);
/* Whether its next line is the password. The line stays unread. */
bool password_is_next_line(struct attempt *attempt);

/* terminal.c */
bool terminal_is_there(void);
/* Whether the caller was started from a terminal that has been closed since. */
bool terminal_has_closed(void);
FI_CHECKED bool terminal_prompt(const char *prompt, char *reply, size_t size,
                                struct fi_fault *fault);

/* withhold.c */
/* Does all that can fail, before there is a PIN to lose. The next two need it. */
FI_CHECKED bool withhold_prepare(struct attempt *attempt, struct fi_fault *fault);
void withhold_note(const struct attempt *attempt, const char *text);
/* With answer_for_all, later modules find a stand-in in PAM_AUTHTOK and need not prompt. */
void withhold_noted(const struct attempt *attempt, bool verified, bool answer_for_all);
/* Whether an earlier FaceIn line has withheld the answer in this same pass over the stack. */
bool withhold_is_standing(pam_handle_t *pamh);
bool withhold_is_repeat(pam_handle_t *pamh, const char *answer);
void withhold_nothing(pam_handle_t *pamh);

/* retry.c */
enum retry retry_judge(const struct attempt *attempt, int code);

/* screen.c */
/* Applies the settings that describe the caller. False if they leave this service out. */
FI_CHECKED bool screen_adapt(struct attempt *attempt, struct fi_fault *fault);
/* With start=ask, waits for the person. False if what they typed is not for the key. */
FI_CHECKED bool screen_ask_first(struct attempt *attempt, struct fi_fault *fault);
void screen_admit(const struct attempt *attempt);

/* keyring.c */
/* Whether the key is to be asked for its secret along with the proof. */
bool keyring_prepare(struct attempt *attempt, const struct fi_credentials *credentials);
void keyring_ask(const struct attempt *attempt, struct fi_request *request);
/* Leaves only the proof in the prover's result. */
void keyring_take_secret(struct attempt *attempt, struct fi_event *result);
/* Only once the proof is verified, and after all else that sets PAM_AUTHTOK. */
void keyring_hand_over(struct attempt *attempt);
void keyring_forget(struct attempt *attempt);

/* expiry.c */
void expiry_warn(const struct attempt *attempt);

/* fallback.c */
enum fallback fallback_of(const char *service);
/* Whether another module runs after a failure. */
bool fallback_goes_on(const char *service);
/* Whether another module must still agree after a success. */
bool fallback_demands_more(const char *service);
/* The same, or that cannot be told. */
bool fallback_may_demand_more(const char *service);
bool fallback_counts_failures(const char *service);
bool fallback_is_absent(const char *service);
/* For users with no key enrolled as well. */
bool fallback_is_absent_for_all(const char *service);
/* Whether 'facein enable --only' wrote our line, on which every failure but a wrong answer dies. */
bool fallback_was_removed(const char *service);

/* history.c */
FI_CHECKED bool history_open(struct attempt *attempt, struct fi_fault *fault);
/* Whether this call only repeats an earlier one's failure. */
bool history_is_settled(const struct attempt *attempt);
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
