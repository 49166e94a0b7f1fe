/*
 * sudo, su or doas as part of a terminal's job: it takes turns with the job's other requests, and
 * stops waiting when it is told to go or the terminal closes.
 *
 * A relay in front of the caller's conversation makes later modules' prompts take turns too, which
 * sudo sees to by itself only while its cache is on.
 */
#include "pam_facein/module/attempt.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/base/escape.h"
#include "common/system/turn.h"

#define DATA_NAME "pam_facein.job"

struct job {
    struct pam_conv caller;
    struct fi_turn turn;
    char approval[256];
    bool had_terminal;
    bool piped;      /* answers come from standard input, perhaps from another of the job */
    bool in_attempt; /* the prompts are our own */
    bool over;       /* the caller is to ask nothing more */
    bool holds_signals;
    sigset_t mask; /* the caller's own, while signals are held */
};

/* sudo only notes these, and acts on them once it is authenticated. Held back, they can be seen. */
static void hold_signals(struct job *job)
{
    sigset_t held;

    sigemptyset(&held);
    sigaddset(&held, SIGHUP);
    sigaddset(&held, SIGTERM);
    job->holds_signals = job->holds_signals || pthread_sigmask(SIG_BLOCK, &held, &job->mask) == 0;
}

static void release_signals(struct job *job)
{
    if (job->holds_signals)
        job->holds_signals = pthread_sigmask(SIG_SETMASK, &job->mask, NULL) != 0;
}

static bool is_over(struct job *job)
{
    sigset_t pending;

    job->over = job->over || (job->had_terminal && !terminal_is_there()) ||
                (sigpending(&pending) == 0 &&
                 (sigismember(&pending, SIGHUP) == 1 || sigismember(&pending, SIGTERM) == 1));
    return job->over;
}

static bool is_cancelled(void *job)
{
    return is_over(job) || fi_interrupted(NULL);
}

/* The Ctrl-C that ended the last turn has ended this one too. */
static bool take_turn(struct job *job)
{
    job->over = job->over || !fi_turn_take(&job->turn, is_cancelled, job) || is_cancelled(job);
    return !job->over;
}

static bool asks_anything(int count, const struct pam_message **messages)
{
    for (int i = 0; i < count; i++) {
        if (messages[i]->msg_style == PAM_PROMPT_ECHO_OFF ||
            messages[i]->msg_style == PAM_PROMPT_ECHO_ON)
            return true;
    }
    return false;
}

static bool before_prompt(struct job *job)
{
    bool ok = !job->over;

    hold_signals(job);
    if (!job->piped)
        ok = take_turn(job);
    else if (!password_input_is_ready())
        fi_turn_end(&job->turn);
    release_signals(job);
    return ok;
}

/* Another module's answer may be wrong, and then sudo asks again. */
static void after_prompt(struct job *job)
{
    if (!job->in_attempt) {
        fi_turn_keep(&job->turn);
        return;
    }
    hold_signals(job);
    take_turn(job);
}

static int converse(int count, const struct pam_message **messages, struct pam_response **replies,
                    void *context)
{
    struct job *const job = context;

    if (!asks_anything(count, messages))
        return job->caller.conv(count, messages, replies, job->caller.appdata_ptr);
    const int code = before_prompt(job)
                         ? job->caller.conv(count, messages, replies, job->caller.appdata_ptr)
                         : PAM_CONV_ERR;
    after_prompt(job);
    return code;
}

static void discard(pam_handle_t *pamh, void *data, int status)
{
    struct job *const job = data;

    (void)status;
    fi_turn_end(&job->turn);
    if (conversation_restore(pamh, converse, &job->caller))
        free(job);
}

static struct job *job_of(pam_handle_t *pamh)
{
    union {
        const void *lent;
        struct job *ours;
    } stored = {NULL};

    return pam_get_data(pamh, DATA_NAME, &stored.lent) == PAM_SUCCESS ? stored.ours : NULL;
}

/* The relay goes in once and first, so the filter of withhold.c is always in front of it. */
static struct job *create(const struct attempt *attempt)
{
    const struct pam_conv *const current = conversation_of(attempt->pamh);
    struct job *const job = current != NULL ? calloc(1, sizeof *job) : NULL;

    if (job == NULL || pam_set_data(attempt->pamh, DATA_NAME, job, discard) != PAM_SUCCESS) {
        free(job);
        return NULL;
    }
    job->caller = *current;
    fi_append(job->approval, sizeof job->approval, "%s \"%s\"", attempt->caller.service->name,
              fi_shown(attempt->caller.action).text);
    job->had_terminal = attempt->caller.sight == SIGHT_TERMINAL || terminal_is_there();
    job->piped = attempt->caller.sight == SIGHT_FED && isatty(STDIN_FILENO) != 1;
    return pam_set_item(attempt->pamh, PAM_CONV, &(struct pam_conv){converse, job}) == PAM_SUCCESS
               ? job
               : NULL;
}

bool job_enter(struct attempt *attempt, struct fi_fault *fault)
{
    if (!attempt->caller.service->runs_command)
        return true;
    attempt->job = job_of(attempt->pamh);
    if (attempt->job == NULL)
        attempt->job = create(attempt);
    if (attempt->job == NULL)
        return fi_fail(fault, FI_NO_MEMORY);
    attempt->job->in_attempt = true;
    hold_signals(attempt->job);
    return !attempt->job->over || fi_fail(fault, FI_CANCELLED);
}

bool job_take_turn(const struct attempt *attempt, struct fi_fault *fault)
{
    struct job *const job = attempt->job;

    if (job == NULL)
        return true;
    job->turn.approval = job->approval;
    /* The window has a queue of its own. On route agent the person is asked on their laptop. */
    job->turn.needs_no_terminal = attempt->route == FI_ROUTE_AGENT;
    if (attempt->route != FI_ROUTE_WINDOW && (job->had_terminal || job->turn.needs_no_terminal))
        return take_turn(job) || fi_fail(fault, FI_CANCELLED);
    fi_turn_end(&job->turn);
    return true;
}

bool job_is_over(const struct attempt *attempt)
{
    return attempt->job != NULL && is_over(attempt->job);
}

bool attempt_is_cancelled(const struct attempt *attempt)
{
    return job_is_over(attempt) || fi_interrupted(NULL);
}

static void finish(struct job *job)
{
    hold_signals(job);
    fi_turn_end_together(&job->turn, is_cancelled, job);
    release_signals(job);
}

/* After a failure, another module's prompt or a retry is likely to follow. */
void job_leave(const struct attempt *attempt, bool verified)
{
    struct job *const job = attempt->job;

    if (job == NULL)
        return;
    job->in_attempt = false;
    if (verified)
        finish(job);
    else
        fi_turn_keep(&job->turn);
    job->turn.approval = NULL;
    release_signals(job);
}

void job_admit(pam_handle_t *pamh)
{
    struct job *const job = job_of(pamh);

    if (job != NULL)
        finish(job);
}
