/*
 * A tally is the text of a symbolic link, which no 'ulimit -f' keeps from being written. A pending
 * request is a process and a deadline, not a lock, which a stopped sudo would hold for ever.
 */
#include "common/web/fatigue.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/system/atomic_file.h"
#include "common/system/process.h"

#define TAG "facein-tally1"
#define LOCK_WAIT_MS 2000
#define TIME_MAX ((uint64_t)INT64_MAX / 2)

static bool read_number(struct fi_span *line, uint64_t max, uint64_t *out)
{
    struct fi_span word;
    return fi_span_word(line, &word) && fi_span_number(word, max, out);
}

bool fi_tally_parse(struct fi_tally *tally, struct fi_span line)
{
    struct fi_tally read = {0};
    struct fi_span word;
    uint64_t holder, until, strike;

    *tally = read;
    if (!fi_span_word(&line, &word) || !fi_span_is_exactly(word, TAG) ||
        !read_number(&line, INT32_MAX, &holder) ||
        !read_number(&line, UINT64_MAX, &read.holder_start) ||
        !read_number(&line, TIME_MAX, &until))
        return false;
    read.holder = (pid_t)holder;
    read.held_until = (int64_t)until;
    for (size_t i = 0; i < FI_COUNT(read.strikes) && read_number(&line, TIME_MAX, &strike); i++)
        read.strikes[i] = (int64_t)strike;
    *tally = read;
    return true;
}

bool fi_tally_exhausted(const struct fi_tally *tally, size_t limit, int64_t now)
{
    const int64_t latest = tally->strikes[0];
    const int64_t earliest = tally->strikes[limit - 1];

    /* A strike in the future is from before a reboot that left /run as it was. */
    return earliest != 0 && latest - earliest < FI_FATIGUE_WINDOW_MS && latest <= now &&
           now - latest < FI_FATIGUE_WINDOW_MS;
}

static struct fi_path name_of(const struct fi_charge *charge)
{
    struct fi_path name = {""};

    if (charge->user != NULL)
        fi_append(name.text, sizeof name.text, "user-%s", charge->user);
    else
        fi_append(name.text, sizeof name.text, "strangers-%s", charge->service);
    return name;
}

/* A tally that makes no sense starts afresh. */
static bool load(struct fi_tally *tally, struct fi_locked_directory *locked,
                 const struct fi_charge *charge, struct fi_fault *fault)
{
    char line[FI_FATIGUE_LINE_SIZE];

    if (!fi_directory_lock(locked, FI_FATIGUE_DIRECTORY, LOCK_WAIT_MS, fault))
        return false;
    const ssize_t length =
        readlinkat(locked->directory.fd, name_of(charge).text, line, sizeof line);
    if (length < 0 && errno != ENOENT && errno != EINVAL)
        return fi_fail_errno(fault, FI_FILE_UNREADABLE, "cannot read " FI_FATIGUE_DIRECTORY);
    if (length <= 0 || !fi_tally_parse(tally, (struct fi_span){line, (size_t)length}))
        *tally = (struct fi_tally){0};
    return true;
}

static bool store(const struct fi_tally *tally, const struct fi_locked_directory *locked,
                  const struct fi_charge *charge, struct fi_fault *fault)
{
    char line[FI_FATIGUE_LINE_SIZE] = "";

    fi_append(line, sizeof line, TAG " %d %" PRIu64 " %" PRId64, tally->holder, tally->holder_start,
              tally->held_until);
    for (size_t i = 0; i < FI_COUNT(tally->strikes) && tally->strikes[i] != 0; i++)
        fi_append(line, sizeof line, " %" PRId64, tally->strikes[i]);
    return fi_atomic_link(&locked->directory, name_of(charge).text, line, fault);
}

static bool is_pending(const struct fi_tally *tally)
{
    struct fi_process holder;

    return tally->holder != 0 && !fi_deadline_passed(tally->held_until) &&
           fi_process_read(&holder, tally->holder) && holder.start == tally->holder_start;
}

static void add_strike(struct fi_tally *tally, struct fi_charge *charge, int64_t now)
{
    memmove(tally->strikes + 1, tally->strikes, sizeof tally->strikes - sizeof *tally->strikes);
    tally->strikes[0] = charge->strike = now;
}

static bool charge_stranger(struct fi_tally *tally, struct fi_charge *charge,
                            struct fi_fault *fault)
{
    const int64_t now = fi_deadline_in(0);

    if (fi_tally_exhausted(tally, FI_FATIGUE_STRANGER_STRIKES, now))
        return fi_failf(fault, FI_PHONE_BUSY,
                        "too many logins have asked for a phone in vain; try again in ten minutes");
    add_strike(tally, charge, now);
    return true;
}

static bool charge_user(struct fi_tally *tally, struct fi_charge *charge, uint16_t seconds,
                        struct fi_fault *fault)
{
    const int64_t now = fi_deadline_in(0);
    struct fi_process self;

    if (is_pending(tally))
        return fi_failf(fault, FI_PHONE_BUSY,
                        "another request, of process %d, is waiting for the phone; answer or end "
                        "that one first",
                        tally->holder);
    if (!fi_process_read(&self, getpid()))
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot read /proc");
    tally->holder = getpid();
    tally->holder_start = self.start;
    tally->held_until = now + 1000 * (int64_t)seconds;
    /* Requests during a pause ring nothing, and so do not prolong it. */
    if (!fi_tally_exhausted(tally, FI_FATIGUE_USER_STRIKES, now))
        add_strike(tally, charge, now);
    return true;
}

bool fi_charge_make(struct fi_charge *charge, uint16_t seconds, struct fi_fault *fault)
{
    struct fi_locked_directory locked;
    struct fi_tally tally = {0};

    charge->made = load(&tally, &locked, charge, fault) &&
                   (charge->user != NULL ? charge_user(&tally, charge, seconds, fault)
                                         : charge_stranger(&tally, charge, fault)) &&
                   store(&tally, &locked, charge, fault);
    charge->may_notify = charge->made && charge->user != NULL && charge->strike != 0;
    fi_directory_unlock(&locked);
    return charge->made;
}

static void take_back(struct fi_tally *tally, int64_t strike)
{
    bool found = false;

    for (size_t i = 0; i < FI_COUNT(tally->strikes); i++) {
        found = found || tally->strikes[i] == strike;
        if (found)
            tally->strikes[i] = i + 1 < FI_COUNT(tally->strikes) ? tally->strikes[i + 1] : 0;
    }
}

void fi_charge_settle(struct fi_charge *charge, bool approved)
{
    struct fi_locked_directory locked;
    struct fi_tally tally = {0};
    struct fi_fault ignored;

    if (!charge->made)
        return;
    if (load(&tally, &locked, charge, &ignored)) {
        if (tally.holder == getpid())
            tally.holder = 0;
        if (approved || !charge->posted)
            take_back(&tally, charge->strike);
        store(&tally, &locked, charge, &ignored);
    }
    fi_directory_unlock(&locked);
    charge->made = false;
}
