#include "pam_facein/cli/ssh/throttle.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "pam_facein/cli/ssh/session.h"
#include "pam_facein/cli/ui/pause.h"

bool throttle_enter(struct throttle *throttle, struct fi_fault *fault)
{
    *throttle = (struct throttle){
        .lock = open(session_path("turn").text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600)};
    if (throttle->lock < 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot open the session's directory");
    if (flock(throttle->lock, LOCK_EX | LOCK_NB) != 0)
        fi_fail(fault, FI_KEY_BUSY);
    else if (read(throttle->lock, &throttle->history, sizeof throttle->history) < 0 ||
             !fi_deadline_passed(throttle->history.paused_until))
        fi_fail(fault, FI_REFUSED);
    else
        return true;
    close(throttle->lock);
    return false;
}

static void note_failure(struct throttle *throttle, enum fi_reason outcome)
{
    throttle->history.paused_until =
        fi_deadline_in(pause_after(throttle->history.failures++, outcome, session_askpass()));
}

bool throttle_leave(struct throttle *throttle, enum fi_reason outcome, bool disturbed_user)
{
    const bool is_news = disturbed_user || outcome != throttle->history.last;

    throttle->history.last = outcome;
    if (outcome == FI_VERIFIED)
        throttle->history.failures = 0;
    else if (disturbed_user)
        note_failure(throttle, outcome);
    /* With no record of the pause, keep the lock: this connection asks no more. */
    if (pwrite(throttle->lock, &throttle->history, sizeof throttle->history, 0) ==
        sizeof throttle->history)
        close(throttle->lock);
    return is_news;
}
