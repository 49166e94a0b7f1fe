#include "pam_facein/cli/ui/terminal.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "common/system/process.h"

#define POLL_MS 50
#define WORD_SIZE 16
#define CTRL_C '\003'
#define ESCAPE '\033'
/* This undoes what could hide or garble our text: colours, character sets, no wrap, old text. */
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

static int open_terminal(void)
{
    return open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
}

bool terminal_present(void)
{
    const int fd = open_terminal();

    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

void terminal_tell(const char *text)
{
    const int fd = open_terminal();

    /* ssh may have the terminal in raw mode. */
    if (fd < 0 || dprintf(fd, "%s\r\n", text) < 0)
        fprintf(stderr, "%s\n", text);
    if (fd >= 0)
        close(fd);
}

static bool must_stop(const struct question *question)
{
    sigset_t pending;

    sigpending(&pending);
    for (size_t i = 0; i < FI_COUNT(endings); i++) {
        if (sigismember(&pending, endings[i]) == 1)
            return true;
    }
    return question_cancelled(question);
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
static bool read_reply(int fd, const struct question *question)
{
    const bool shared = question->heading != NULL;
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    enum input_state state = IN_TEXT;
    size_t length = 0;
    char c;

    while (!must_stop(question)) {
        if (poll(&watch, 1, POLL_MS) <= 0)
            continue;
        if (read(fd, &c, 1) != 1 || c == CTRL_C)
            return false;
        if (c == '\n' || c == '\r')
            return true;
        const enum input_state before = state;
        state = shared ? state_after(state, c) : IN_TEXT;
        if (before != IN_SEQUENCE && state == IN_TEXT && length + 1 < question->size)
            question->reply[length++] = c;
    }
    return false;
}

/* A shared terminal may be in ssh's raw mode. There Ctrl-C refuses, and ends no process. */
static struct termios mode_for(const struct question *question, struct termios mode)
{
    if (question->heading == NULL) {
        mode.c_lflag &= ~(tcflag_t)ECHO;
        return mode;
    }
    mode.c_iflag = (mode.c_iflag | ICRNL) & ~(tcflag_t)(IGNCR | INLCR);
    mode.c_oflag |= OPOST | ONLCR;
    mode.c_lflag = ICANON | (question->echo ? ECHO | ECHOE | ECHOCTL : 0);
    mode.c_cc[VEOL] = CTRL_C;
    return mode;
}

static bool show(int fd, const struct question *question)
{
    const char *const type = getenv("TERM");
    const bool has_escapes = type != NULL && type[0] != '\0' && strcmp(type, "dumb") != 0;

    if (question->heading == NULL)
        return dprintf(fd, "%s", question->text) >= 0;
    return dprintf(fd, "%s%s%s\n%s%s", has_escapes ? PLAIN_TEXT : "",
                   question->reader != 0 ? "\n" : "", question->heading, question->text,
                   question->echo ? " [y/N] " : "") > 0;
}

/* TCSAFLUSH discards what was typed before the prompt and, on a shared terminal, after it. */
static bool converse(int fd, const struct question *question)
{
    const bool shared = question->heading != NULL;
    struct termios before, now;

    if (!shared && question->echo)
        return show(fd, question) && read_reply(fd, question);
    if (tcgetattr(fd, &before) != 0)
        return false;
    const struct termios mode = mode_for(question, before);
    const bool ok =
        tcsetattr(fd, TCSAFLUSH, &mode) == 0 && show(fd, question) && read_reply(fd, question);
    if (!ok || !question->echo)
        dprintf(fd, "\n");
    /* If someone else continued ssh, it may have ended and put the shell's mode back already. */
    if (!shared || tcgetattr(fd, &now) != 0 || now.c_lflag == mode.c_lflag)
        tcsetattr(fd, shared ? TCSAFLUSH : TCSANOW, &before);
    return ok;
}

/* We wait for the stop: an ssh that saw our input arrive would later block, trying to read it. */
static bool stop_reader(const struct question *question)
{
    char buffer[128];

    while (!must_stop(question) && kill(question->reader, SIGSTOP) == 0) {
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
static bool converse_alone(int fd, const struct question *question)
{
    sigset_t held, before;

    memset(question->reply, 0, question->size);
    sigemptyset(&held);
    for (size_t i = 0; i < FI_COUNT(endings); i++)
        sigaddset(&held, endings[i]);
    sigprocmask(SIG_BLOCK, &held, &before);
    const bool answered =
        (question->reader == 0 || stop_reader(question)) && converse(fd, question);
    if (question->reader != 0)
        kill(question->reader, SIGCONT);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return answered;
}

static bool agrees(int fd, struct question question)
{
    char reply[WORD_SIZE];

    question.reply = reply;
    question.size = sizeof reply;
    question.echo = true;
    const bool yes = converse_alone(fd, &question) && reply_is_yes(fi_span_trim(fi_span_of(reply)));
    sodium_memzero(reply, sizeof reply);
    return yes;
}

bool terminal_ask(const struct question *question, struct fi_fault *fault)
{
    const bool shared = question->heading != NULL;
    const int fd = open_terminal();
    bool ok = false;

    fflush(stdout);
    if (fd < 0 || (shared && tcgetpgrp(fd) != getpgrp()))
        fi_failf(fault, FI_CONVERSATION_FAILED,
                 "there is nowhere to ask you; run in the foreground of a terminal, or set "
                 "SSH_ASKPASS");
    else if (question->reply != NULL ? converse_alone(fd, question) : agrees(fd, *question))
        ok = true;
    else if (shared)
        fi_failf(fault, FI_REFUSED, "refused");
    else
        fi_fail(fault, FI_CANCELLED);
    if (fd >= 0)
        close(fd);
    return ok;
}

bool terminal_read(const char *prompt, bool echo, char *reply, size_t size, struct fi_fault *fault)
{
    if (!terminal_present())
        return fi_failf(fault, FI_CONVERSATION_FAILED, "there is no terminal to ask on");
    return terminal_ask(
        &(struct question){.text = prompt, .reply = reply, .size = size, .echo = echo}, fault);
}

bool terminal_confirm(const char *question, bool by_default)
{
    char prompt[1024] = "";
    char reply[WORD_SIZE];
    struct fi_fault fault;

    fi_append(prompt, sizeof prompt, "%s %s ", question, by_default ? "[Y/n]" : "[y/N]");
    while (terminal_read(prompt, true, reply, sizeof reply, &fault)) {
        const struct fi_span word = fi_span_trim(fi_span_of(reply));
        if (word.length == 0)
            return by_default;
        if (reply_is_yes(word))
            return true;
        if (fi_span_is_caseless(word, "n") || fi_span_is_caseless(word, "no"))
            return false;
        terminal_tell("Answer y or n.");
    }
    return false;
}
