/* Everything that the module shows to the user or asks of them. */
#include "pam_facein/module/attempt.h"

#include <security/pam_ext.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/system/atomic_file.h"

void conversation_say(const struct attempt *attempt, int style, const char *text)
{
    if (style == PAM_TEXT_INFO && attempt->caller.service->shuns_cues)
        return;
    /* su, and sudo with no terminal, write information to the command's stdout; errors do not go
     * there. sudo-rs writes neither there, and labels each error as one. */
    if ((attempt->caller.service->runs_command || attempt->silent) && !attempt->caller.is_sudo_rs)
        style = PAM_ERROR_MSG;
    pam_prompt(attempt->pamh, style, NULL, "%s", text);
}

bool conversation_ask(const struct attempt *attempt, int style, const char *prompt, char *reply,
                      size_t size, struct fi_fault *fault)
{
    char *response = NULL;
    const int code = pam_prompt(attempt->pamh, style, &response, "%s", prompt);
    const bool answered = code == PAM_SUCCESS && response != NULL;

    memset(reply, 0, size);
    if (answered)
        memcpy(reply, response, strnlen(response, size - 1));
    if (response != NULL)
        sodium_memzero(response, strlen(response));
    free(response);
    return answered || fi_fail(fault, code == PAM_BUF_ERR ? FI_NO_MEMORY : FI_CONVERSATION_FAILED);
}

/* Cues and warnings are shown despite PAM_SILENT: nobody should touch a key unawares. */
void conversation_show(const struct attempt *attempt, const struct fi_event *event,
                       const char *text)
{
    /* A mute caller cannot use route local, and on the others the key's own machine asks. */
    if (attempt->caller.mute)
        return;
    if (event->type == FI_EVENT_BUSY || event->type == FI_EVENT_OTHER_BUSY)
        conversation_say(attempt, PAM_ERROR_MSG, text);
    else if (!attempt->settings.quiet)
        conversation_say(attempt, PAM_TEXT_INFO, text);
}

/*
 * Somebody who goes on to a password need not hear that there is no key. sudo comes round again
 * only if the whole stack failed; sudo-rs does not even then, if our own failure decided it.
 */
static bool take_turn_to_tell_of_absence(const struct attempt *attempt)
{
    struct history *const history = attempt->history;

    if (history == NULL || history->told_of_absence)
        return false;
    history->told_of_absence =
        history->calls > 0 || fallback_is_absent(attempt->caller.service_name);
    return history->told_of_absence;
}

static bool worth_saying(const struct attempt *attempt, enum fi_reason reason)
{
    if (history_is_settled(attempt))
        return false;
    switch (reason) {
    case FI_SKIPPED:
    case FI_CANCELLED:
    case FI_CONVERSATION_FAILED:
    case FI_KEY_BUSY: /* the warning has said it */
    case FI_UNKNOWN_USER:
        return false;
    case FI_NO_KEY:
        return attempt->settings.wait > 0 || take_turn_to_tell_of_absence(attempt);
    case FI_UNENROLLED:
        return !attempt->settings.ignore_unenrolled && take_turn_to_tell_of_absence(attempt);
    case FI_NO_AGENT:
    case FI_NO_WINDOW:
    case FI_NO_ROUTE:
        return take_turn_to_tell_of_absence(attempt);
    default:
        return true;
    }
}

void conversation_explain(const struct attempt *attempt, const struct fi_fault *fault)
{
    const char *message = attempt->public_message;
    char line[FI_LINE_SIZE] = "";

    if (attempt->settings.quiet ||
        (attempt->silent && attempt->caller.service->kind != FI_SERVICE_SUDO))
        return;
    /* Under sshd anyone may be listening, so the cause goes to the log alone. */
    if (message == NULL && !attempt->caller.is_sshd && worth_saying(attempt, fault->reason))
        message = fault->message;
    if (message != NULL && message[0] != '\0') {
        fi_append(line, sizeof line, "FaceIn: %s", message);
        /* The program that ran a mute sudo-rs should still learn what the person decided. */
        if (!attempt->caller.mute || attempt->route != FI_ROUTE_WINDOW ||
            !fi_append(line, sizeof line, "\n") || !fi_write_all(STDERR_FILENO, fi_span_of(line)))
            conversation_say(attempt, PAM_ERROR_MSG, line);
    }
}

const struct pam_conv *conversation_of(pam_handle_t *pamh)
{
    const void *item = NULL;
    return pam_get_item(pamh, PAM_CONV, &item) == PAM_SUCCESS ? item : NULL;
}

/* Another module may still talk as it cleans up, so what is in use must stay. */
bool conversation_restore(pam_handle_t *pamh, conversation_function *ours,
                          const struct pam_conv *callers)
{
    const struct pam_conv *const current = conversation_of(pamh);

    return current != NULL &&
           (current->conv != ours || pam_set_item(pamh, PAM_CONV, callers) == PAM_SUCCESS);
}
