/* The limits on how often a phone is asked; see facein-web(7). */
#ifndef FACEIN_WEB_FATIGUE_H
#define FACEIN_WEB_FATIGUE_H

#include <sys/types.h>

#include "common/base/reason.h"
#include "common/base/text.h"

#define FI_FATIGUE_DIRECTORY "/run/facein-web"
#define FI_FATIGUE_WINDOW_MS ((int64_t)10 * 60 * 1000)
#define FI_FATIGUE_USER_STRIKES 3
#define FI_FATIGUE_STRANGER_STRIKES 10
#define FI_FATIGUE_LINE_SIZE 320

/* A strike is a request that was not approved. Times are those of fi_deadline_in(). */
struct fi_tally {
    pid_t holder; /* the process whose request is pending, or 0 */
    uint64_t holder_start;
    int64_t held_until;
    int64_t strikes[FI_FATIGUE_STRANGER_STRIKES]; /* the latest first; 0 for none */
};

FI_CHECKED bool fi_tally_parse(struct fi_tally *tally, struct fi_span line);
/* Whether that many strikes fell within the window, and no window has passed since. */
bool fi_tally_exhausted(const struct fi_tally *tally, size_t limit, int64_t now);

/* One request's place in a tally. */
struct fi_charge {
    /* Set by the caller. */
    const char *user;    /* NULL for a stranger */
    const char *service; /* for a stranger: all who ask through it share one budget */
    bool posted;         /* unless it is sure that no phone can see the request */

    bool may_notify;

    /* Private. */
    bool made;
    int64_t strike;
};

/*
 * The request counts as a strike from now on, so that killing its process does not hide it. Fails
 * with FI_PHONE_BUSY at a limit, and with another reason if the tally cannot be kept.
 */
FI_CHECKED bool fi_charge_make(struct fi_charge *charge, uint16_t seconds, struct fi_fault *fault);
/* Takes the strike back if the request was approved or never posted. Safe if none was made. */
void fi_charge_settle(struct fi_charge *charge, bool approved);

#endif
