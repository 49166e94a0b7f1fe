#include "pam_facein/cli/ui/display.h"

#include <fcntl.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "pam_facein/cli/ssh/session.h"
#include "pam_facein/cli/ui/askpass.h"

#define TEXT_SIZE 2048

static const char *users_askpass(void)
{
    const char *const require = session_value(SESSION_USER_REQUIRE);
    return require != NULL && strcmp(require, "never") == 0 ? NULL
                                                            : session_value(SESSION_USER_ASKPASS);
}

bool display_has_window(void)
{
    return users_askpass() != NULL || session_has_desktop();
}

bool display_may_be_scripted(void)
{
    return users_askpass() != NULL;
}

void display_tell(const char *text)
{
    const int fd = open("/dev/tty", O_WRONLY | O_NOCTTY | O_CLOEXEC);

    /* ssh may have the terminal in raw mode. */
    if (fd < 0 || dprintf(fd, "%s\r\n", text) < 0)
        fprintf(stderr, "%s\n", text);
    if (fd >= 0)
        close(fd);
}

static bool ask_program(const struct question *question, struct fi_fault *fault)
{
    const struct askpass askpass = {users_askpass(), question->pin == NULL, question->cancelled,
                                    question->context};
    char prompt[TEXT_SIZE] = "";
    struct fi_pin unused;
    struct fi_pin *const reply = question->pin != NULL ? question->pin : &unused;

    fi_append(prompt, sizeof prompt, "%s\n%s", question->heading, question->text);
    const bool ok = askpass_run(&askpass, prompt, reply->text, sizeof reply->text, fault);
    /* An askpass that knows no confirm mode shows a text box, where "no" must mean no. */
    const bool declined = question->pin == NULL && unused.text[0] != '\0' &&
                          !fi_span_is_caseless(fi_span_of(unused.text), "yes") &&
                          !fi_span_is_caseless(fi_span_of(unused.text), "y");
    sodium_memzero(&unused, sizeof unused);
    return ok && (!declined || fi_fail(fault, FI_REFUSED));
}

static bool never(void *context)
{
    (void)context;
    return false;
}

bool display_ask(const struct question *question, struct fi_fault *fault)
{
    struct question in_window = *question;

    /* If the server could close the window, the rest of the PIN would go to its terminal. */
    if (question->reader != 0 && question->pin != NULL)
        in_window.cancelled = never;
    if (users_askpass() != NULL)
        return ask_program(&in_window, fault);
    if (session_has_desktop()) {
        if (pinentry_ask(&in_window, fault))
            return true;
        if (fault->reason != FI_CONVERSATION_FAILED)
            return false;
    }
    return terminal_question_ask(question, fault);
}
