/* Running a service's real program over the planned files, and judging what it does. */
#ifndef FACEIN_CLI_ENABLE_REHEARSAL_H
#define FACEIN_CLI_ENABLE_REHEARSAL_H

#include "pam_facein/cli/machine/account.h"
#include "pam_facein/cli/stack/plan.h"

struct rehearsal {
    const struct stack_plan *plan;
    const struct edits *edits;
    const struct fi_settings *settings;
    bool force;
    bool keep_cache;
    bool key_tested; /* the caller has just seen the key work, so it is not asked again */
};

enum rehearsal_end {
    REHEARSAL_REFUSED,     /* nothing may be written; the cause has been printed */
    REHEARSAL_KEY_UNTRIED, /* no touch was spent, and the key must be tested some other way */
    REHEARSAL_KEY_TRIED,
};

struct rehearsal_result {
    enum rehearsal_end end;
    enum fi_outcome outcome; /* of the key, if it was tried */
    bool key_was_roots;
};

/* Plays the administrator. It prints what it sees amiss, and what it could not try. */
struct rehearsal_result rehearse(const struct rehearsal *rehearsal, const struct account *account);

#endif
