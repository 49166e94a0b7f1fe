/* Keeping sudo's unasked retries out of pam_faillock's tally, so that one failure counts once. */
#include "pam_facein/module/attempt.h"

#include <sodium.h>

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

enum retry retry_judge(const struct attempt *attempt)
{
    const char *const service = attempt->caller.service_name;

    if (attempt->answer.abandoned)
        return RETRY_STOPS_STACK;
    if (!history_is_settled(attempt) || !fallback_counts_failures(service))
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
