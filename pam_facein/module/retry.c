/* sudo's unasked retries: sparing the user those in vain, and pam_faillock a second count. */
#include "pam_facein/module/attempt.h"

#include <sodium.h>
#include <sys/auxv.h>

/* A pipe may hold a second line, and an askpass may have a person behind it. At the end of its
 * input, sudo-rs answers with nothing. */
static bool has_new_answer(const struct attempt *attempt)
{
    char text[PAM_MAX_RESP_SIZE + 1];
    const void *given = NULL;
    struct fi_fault ignored;

    /* libpam clears the item between calls, so an earlier line of this stack has set it. */
    if (pam_get_item(attempt->pamh, PAM_AUTHTOK, &given) == PAM_SUCCESS && given != NULL)
        return true;
    const bool is_new =
        conversation_ask(attempt, PAM_PROMPT_ECHO_OFF, "Password: ", text, sizeof text, &ignored) &&
        text[0] != '\0' && !withhold_is_repeat(attempt->pamh, text) &&
        pam_set_item(attempt->pamh, PAM_AUTHTOK, text) == PAM_SUCCESS;

    sodium_memzero(text, sizeof text);
    return is_new;
}

/* sudo takes an absent key for a wrong password, and tries twice more. sudo-rs does not. */
static bool would_retry_in_vain(const struct attempt *attempt, int code)
{
    return code == PAM_AUTHINFO_UNAVAIL && getauxval(AT_SECURE) != 0 && attempt->history != NULL &&
           !attempt->caller.is_sudo_rs && fallback_was_removed(attempt->caller.service_name);
}

enum retry retry_judge(const struct attempt *attempt, int code)
{
    const char *const service = attempt->caller.service_name;

    if (attempt->window_refused && attempt->history != NULL)
        return fallback_was_removed(service) ? RETRY_ENDS_SUDO : RETRY_STOPS_STACK;
    if (would_retry_in_vain(attempt, code))
        return RETRY_ENDS_SUDO;
    if (attempt->answer.abandoned || (attempt->history != NULL && job_is_over(attempt)))
        return RETRY_STOPS_STACK;
    if (attempt->history == NULL || !history_is_settled(attempt) ||
        !fallback_counts_failures(service))
        return RETRY_AS_BEFORE;
    switch (fallback_of(service)) {
    case FALLBACK_CUT_OFF:
        return RETRY_UNAVAILABLE;
    case FALLBACK_IN_VAIN:
        return RETRY_STOPS_STACK;
    case FALLBACK_PRESENT:
        return attempt->history->took_answer && sight_is_scripted(caller_sight(attempt)) &&
                       !has_new_answer(attempt)
                   ? RETRY_STOPS_STACK
                   : RETRY_AS_BEFORE;
    default:
        return RETRY_AS_BEFORE;
    }
}
