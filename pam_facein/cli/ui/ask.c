#include "pam_facein/cli/ui/ask.h"

#include <stdlib.h>

#include "common/system/process.h"
#include "pam_facein/cli/ui/terminal.h"

const char *environment_value(const char *name)
{
    const char *const value = getenv(name);
    return value != NULL && value[0] != '\0' ? value : NULL;
}

bool desktop_present(void)
{
    return fi_session_has_display();
}

/* Our own question prefers the terminal. A server's prefers a window, which it cannot draw on. */
bool ask(const struct question *question, struct fi_fault *fault)
{
    struct question in_window = *question;

    if (question->heading == NULL && terminal_present())
        return terminal_ask(question, fault);
    /* If the server could close the window, the rest of the PIN would go to its terminal. */
    if (question->reader != 0 && question->reply != NULL)
        in_window.cancelled = NULL;
    if (question->askpass != NULL)
        return askpass_ask(&in_window, fault);
    if (desktop_present()) {
        if (pinentry_ask(&in_window, fault))
            return true;
        if (fault->reason != FI_CONVERSATION_FAILED)
            return false;
    }
    return terminal_ask(question, fault);
}

bool ask_on_desktop(const struct question *question, struct fi_fault *fault)
{
    if (question->askpass != NULL)
        return askpass_ask(question, fault);
    return pinentry_ask(question, fault);
}

bool ask_secret(const char *prompt, char *reply, size_t size, struct fi_fault *fault)
{
    return ask(&(struct question){.text = prompt,
                                  .reply = reply,
                                  .size = size,
                                  .askpass = environment_value("SSH_ASKPASS")},
               fault);
}
