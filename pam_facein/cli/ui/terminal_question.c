/* Asking on a terminal that is shared with a server. */
#include "pam_facein/cli/ui/display.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "common/system/process.h"
#include "pam_facein/cli/ssh/session.h"

#define POLL_MS 50
#define CTRL_C '\003'
#define ESCAPE '\033'
/* Undoes what could hide or garble our text: colours, character sets, no wrapping, old text. */
#define PLAIN_TEXT "\030\033[0m\033(B\017\033[?7h\033[J"

/*
 * A full-screen program has the terminal report pastes, focus and the mouse, in control sequences
 * that would make a right PIN wrong.
 */
enum input_state {
    IN_TEXT,
    AFTER_ESCAPE,
    IN_SEQUENCE,
};

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};

static bool told_to_end(void)
{
    sigset_t pending;
    bool told = false;

    sigpending(&pending);
    for (size_t i = 0; i < FI_COUNT(endings); i++)
        told = told || sigismember(&pending, endings[i]) == 1;
    return told;
}

static enum input_state state_after(enum input_state state, char c)
{
    if (c == ESCAPE)
        return AFTER_ESCAPE;
    if (state == AFTER_ESCAPE)
        return c == '[' || c == 'O' ? IN_SEQUENCE : IN_TEXT;
    return state == IN_SEQUENCE && (c < '@' || c > '~') ? IN_SEQUENCE : IN_TEXT;
}

/* There is no timeout: the rest of a PIN half typed when it ran out would go to the server. */
static bool read_reply(int fd, const struct question *question, struct fi_pin *reply)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    enum input_state state = IN_TEXT;
    size_t length = 0;
    char c;

    while (!told_to_end() && !question->cancelled(question->context)) {
        if (poll(&watch, 1, POLL_MS) <= 0)
            continue;
        if (read(fd, &c, 1) != 1 || c == CTRL_C)
            return false;
        if (c == '\n')
            return true;
        const enum input_state before = state;
        state = state_after(state, c);
        if (before != IN_SEQUENCE && state == IN_TEXT && length + 1 < sizeof reply->text)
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
    mode.c_lflag = ICANON | (question->pin == NULL ? ECHO | ECHOE | ECHOCTL : 0);
    mode.c_cc[VEOL] = CTRL_C;
    const bool ok =
        tcsetattr(fd, TCSAFLUSH, &mode) == 0 &&
        dprintf(fd, "%s%s%s\n%s%s", type != NULL && strcmp(type, "dumb") != 0 ? PLAIN_TEXT : "",
                question->reader != 0 ? "\n" : "", question->heading, question->text,
                question->pin == NULL ? " [y/N] " : "") > 0 &&
        read_reply(fd, question, reply);
    if (!ok || question->pin != NULL)
        dprintf(fd, "\n");
    /* Continued by someone else, ssh may have ended and put the shell's mode back already. */
    struct termios now;
    if (tcgetattr(fd, &now) != 0 || now.c_lflag == mode.c_lflag)
        tcsetattr(fd, TCSAFLUSH, &before);
    return ok;
}

/* Stopped late, ssh would have seen our input coming, and afterwards wait to read it. */
static bool stop_reader(const struct question *question)
{
    char buffer[128];

    while (!told_to_end() && !question->cancelled(question->context) &&
           kill(question->reader, SIGSTOP) == 0) {
        const struct fi_span stat =
            fi_process_file(question->reader, "stat", buffer, sizeof buffer);
        /* "PID (NAME) STATE ...", where t is a stop under a debugger. */
        if (memmem(stat.text, stat.length, ") T ", 4) != NULL ||
            memmem(stat.text, stat.length, ") t ", 4) != NULL)
            return true;
        poll(NULL, 0, 1);
    }
    return false;
}

/*
 * While it is stopped, ssh can neither take a keystroke nor draw over the question. A signal ends
 * us only once the terminal has its mode back and ssh runs again.
 */
static bool converse_alone(int fd, const struct question *question, struct fi_pin *reply)
{
    sigset_t held, before;

    sigemptyset(&held);
    for (size_t i = 0; i < FI_COUNT(endings); i++)
        sigaddset(&held, endings[i]);
    sigprocmask(SIG_BLOCK, &held, &before);
    const bool answered =
        (question->reader == 0 || stop_reader(question)) && converse(fd, question, reply);
    if (question->reader != 0)
        kill(question->reader, SIGCONT);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return answered;
}

static bool agrees(int fd, const struct question *question)
{
    struct fi_pin reply = {""};
    const bool answered = converse_alone(fd, question, &reply);
    const struct fi_span word = fi_span_trim(fi_span_of(reply.text));
    const bool yes =
        answered && (fi_span_is_caseless(word, "y") || fi_span_is_caseless(word, "yes"));

    sodium_memzero(&reply, sizeof reply);
    return yes;
}

bool terminal_question_ask(const struct question *question, struct fi_fault *fault)
{
    const int fd = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
    bool ok = (fd >= 0 && tcgetpgrp(fd) == getpgrp()) ||
              fi_failf(fault, FI_CONVERSATION_FAILED,
                       "there is nowhere to ask you; run in the foreground of a terminal, or set "
                       "SSH_ASKPASS");

    ok = ok && ((question->pin != NULL ? converse_alone(fd, question, question->pin)
                                       : agrees(fd, question)) ||
                fi_failf(fault, FI_REFUSED, "refused"));
    if (fd >= 0)
        close(fd);
    return ok;
}
