#include "pam_facein/cli/ssh/throttle.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "pam_facein/cli/ssh/session.h"

#define FIRST_PAUSE_MS 5000
#define DOUBLINGS_MAX 8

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
    const uint32_t doublings = throttle->history.failures++;

    /* One wrong PIN is forgiven, unless an askpass gave it: a script would only repeat it. */
    if (doublings > 0 || outcome != FI_PIN_WRONG || session_askpass() != NULL)
        throttle->history.paused_until = fi_deadline_in(
            (int64_t)FIRST_PAUSE_MS << (doublings < DOUBLINGS_MAX ? doublings : DOUBLINGS_MAX));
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
