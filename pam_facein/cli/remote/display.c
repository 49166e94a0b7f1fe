#include "pam_facein/cli/remote/display.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "pam_facein/cli/askpass.h"
#include "pam_facein/cli/remote/session.h"

#define TEXT_SIZE 2048
#define POLL_MS 50
#define CTRL_C '\003'
/* Undoes what a server may have done to hide or garble our text: colours and character sets. */
#define PLAIN_TEXT "\030\033[0m\033(B\017"

static const char *users_askpass(void)
{
    const char *const require = session_value(SESSION_USER_REQUIRE);
    return require != NULL && strcmp(require, "never") == 0 ? NULL
                                                            : session_value(SESSION_USER_ASKPASS);
}

static bool has_desktop(void)
{
    return session_value("DISPLAY") != NULL || session_value("WAYLAND_DISPLAY") != NULL;
}

bool display_has_window(void)
{
    return users_askpass() != NULL || has_desktop();
}

static int open_terminal(void)
{
    return open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
}

void display_tell(const char *text)
{
    const int fd = open_terminal();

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
                          !fi_span_is(fi_span_of(unused.text), "yes") &&
                          !fi_span_is(fi_span_of(unused.text), "y");
    sodium_memzero(&unused, sizeof unused);
    return ok && (!declined || fi_fail(fault, FI_REFUSED));
}

/* There is no timeout: the rest of a PIN half typed when it ran out would go to the server. */
static bool read_reply(int fd, const struct question *question, struct fi_pin *reply)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    size_t length = 0;
    char c;

    while (!question->cancelled(question->context)) {
        if (poll(&watch, 1, POLL_MS) <= 0)
            continue;
        if (read(fd, &c, 1) != 1 || c == CTRL_C)
            return false;
        if (c == '\n')
            return true;
        if (length + 1 < sizeof reply->text)
            reply->text[length++] = c;
    }
    return false;
}

/* Changing the mode discards what was typed, both before the prompt and after the reply. */
static bool converse(int fd, const struct question *question, struct fi_pin *reply)
{
    const char *const type = session_value("TERM");
    struct termios before;

    if (tcgetattr(fd, &before) != 0)
        return false;
    struct termios mode = before;
    mode.c_iflag = (mode.c_iflag | ICRNL) & ~(tcflag_t)(IGNCR | INLCR);
    mode.c_oflag |= OPOST | ONLCR;
    mode.c_lflag = ICANON | (question->pin == NULL ? ECHO | ECHOE : 0);
    mode.c_cc[VEOL] = CTRL_C;
    const bool ok =
        tcsetattr(fd, TCSAFLUSH, &mode) == 0 &&
        dprintf(fd, "%s%s%s\n%s%s", type != NULL && strcmp(type, "dumb") != 0 ? PLAIN_TEXT : "",
                question->reader != 0 ? "\n" : "", question->heading, question->text,
                question->pin == NULL ? " [y/N] " : "") > 0 &&
        read_reply(fd, question, reply);
    if (!ok || question->pin != NULL)
        dprintf(fd, "\n");
    tcsetattr(fd, TCSAFLUSH, &before);
    return ok;
}

/* While it is stopped, ssh can neither take a keystroke nor draw over the question. */
static bool ask_terminal(const struct question *question, struct fi_fault *fault)
{
    const int fd = open_terminal();
    struct fi_pin word = {""};
    bool answered = false;

    if (fd < 0 || tcgetpgrp(fd) != getpgrp()) {
        fi_failf(fault, FI_REFUSED,
                 "there is nowhere to ask you; run in the foreground of a terminal, or set "
                 "SSH_ASKPASS");
    } else if (question->reader != 0 && kill(question->reader, SIGSTOP) != 0) {
        fi_fail(fault, FI_CANCELLED);
    } else {
        answered = converse(fd, question, question->pin != NULL ? question->pin : &word) &&
                   (question->pin != NULL || fi_span_is(fi_span_of(word.text), "y") ||
                    fi_span_is(fi_span_of(word.text), "yes"));
        if (question->reader != 0)
            kill(question->reader, SIGCONT);
        fi_failf(fault, FI_REFUSED, "refused");
    }
    if (fd >= 0)
        close(fd);
    sodium_memzero(&word, sizeof word);
    return answered;
}

bool display_ask(const struct question *question, struct fi_fault *fault)
{
    if (users_askpass() != NULL)
        return ask_program(question, fault);
    if (has_desktop()) {
        if (pinentry_ask(question, fault))
            return true;
        if (fault->reason != FI_CONVERSATION_FAILED)
            return false;
    }
    return ask_terminal(question, fault);
}
