/* Getting one challenge to a phone and its reply back, for the module and for enrolment. */
#ifndef FACEIN_WEB_ROUND_H
#define FACEIN_WEB_ROUND_H

#include <signal.h>

#include "common/settings/settings.h"
#include "common/system/supervisor.h"
#include "common/web/courier_wire.h"

struct fi_web_round {
    /* Set by the caller, with the rest zero. */
    const struct fi_settings *settings;
    struct fi_web_topic notice_topic;                       /* empty: no notification */
    const char *notice;                                     /* one line */
    bool (*cancelled)(void *context);                       /* polled; may be NULL */
    void (*not_notified)(void *context, const char *cause); /* may be NULL */
    void *context;
    bool needs_notice;    /* nothing else shows the link */
    bool holds_interrupt; /* Ctrl-C takes effect only once the request is marked as closed */

    struct fi_web_request request;
    bool may_be_posted; /* even if fi_web_post() failed: the courier may have been ahead of it */

    /* Private. */
    struct fi_web_reply_key key;
    struct fi_supervised courier;
    bool holding;
    sigset_t mask; /* from before the hold */
    bool started;
    bool answered;
    size_t lines;
    char heard[FI_WEB_SEALED_SIZE + 1];
    size_t heard_length;
};

/* Whether the settings and this machine allow a round. Fails with FI_NO_ROUTE. */
FI_CHECKED bool fi_web_ready(const struct fi_settings *settings, struct fi_fault *fault);

/* Completes the challenge with a reply key, and returns once the relay has taken it. */
FI_CHECKED bool fi_web_post(struct fi_web_round *round, struct fi_challenge *challenge,
                            struct fi_fault *fault);
/* The deadline for a reply to a request that has just been posted. */
int64_t fi_web_deadline(const struct fi_web_round *round);
/* Waits for the first reply that opens. One that is already there is taken whatever the time. */
FI_CHECKED bool fi_web_await(struct fi_web_round *round, struct fi_web_answer *answer,
                             int64_t deadline, struct fi_fault *fault);
/* Safe whether or not the round was posted. */
void fi_web_end(struct fi_web_round *round);

/* The six digits in what a person typed, who may copy the page's blank; else "". */
struct fi_web_code {
    char text[FI_WEB_CODE_DIGITS + 1];
};

struct fi_web_code fi_web_code_in(const char *typed);

#endif
