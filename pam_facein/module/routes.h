/* The ways that the module gets a challenge answered. None of them decides anything. */
#ifndef FACEIN_MODULE_ROUTES_H
#define FACEIN_MODULE_ROUTES_H

#include "common/web/fatigue.h"
#include "common/web/round.h"
#include "pam_facein/module/attempt.h"

/* One challenge on one route. */
struct exchange {
    struct attempt *attempt;
    struct fi_challenge *challenge;           /* route web adds its options and its reply key */
    const struct fi_credentials *credentials; /* those that count on the route */
    char answer[FI_LINE_SIZE];
    struct fi_child prover; /* if the route started one; ended once the answer is judged */

    /* Route web's answer takes the place of the line. */
    struct fi_web_answer web_answer;
    struct fi_web_code web_code;
    struct fi_charge web_charge; /* settled once the answer is judged */
};

struct route {
    /* Whether the route can be used from this session at all. */
    bool (*open)(const struct attempt *attempt, struct fi_fault *fault);
    bool (*exchange)(struct exchange *exchange, struct fi_fault *fault);
    /* Anyone can fetch the challenge, so every user name gets one and failures look alike. */
    bool public;
};

extern const struct route route_local;
extern const struct route route_agent;
extern const struct route route_ssh;
extern const struct route route_paste;
extern const struct route route_ssh_agent;
extern const struct route route_web;
extern const struct route route_window;

/* exchange.c */
/* Has the prover answer. The socket is an agent's, or "". */
FI_CHECKED bool exchange_with_prover(struct exchange *exchange, enum fi_operation operation,
                                     const char *socket, struct fi_fault *fault);
/* Has the user, or their ssh client, answer. An empty answer skips the route. */
FI_CHECKED bool exchange_by_prompt(struct exchange *exchange, const char *prompt,
                                   struct fi_fault *fault);
bool route_has_agent(const struct attempt *attempt, struct fi_fault *fault);
/* The seconds to wait for a key to be plugged in. */
uint16_t attempt_wait(const struct attempt *attempt);
void attempt_note_key(struct attempt *attempt, const struct fi_credential *credential);

#endif
