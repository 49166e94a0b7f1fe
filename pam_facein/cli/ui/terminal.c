#include "pam_facein/cli/ui/terminal.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "common/system/atomic_file.h"
#include "pam_facein/cli/ui/askpass.h"

static const int interrupts[] = {SIGINT, SIGQUIT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught;

static void note_signal(int number)
{
    caught = number;
}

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

static bool read_line(int fd, char *reply, size_t size)
{
    size_t length = 0;
    char c = '\0';

    while (caught == 0 && read(fd, &c, 1) == 1) {
        if (c == '\n' || c == '\r')
            return true;
        if (length + 1 < size)
            reply[length++] = c;
    }
    return false;
}

/* A signal is held back until the echo is on again. */
static bool read_hidden(int fd, const char *prompt, char *reply, size_t size)
{
    const struct sigaction noting = {.sa_handler = note_signal};
    struct sigaction saved[FI_COUNT(interrupts)];
    struct termios before;

    if (tcgetattr(fd, &before) != 0)
        return false;
    struct termios hidden = before;
    hidden.c_lflag &= ~(tcflag_t)ECHO;
    for (size_t i = 0; i < FI_COUNT(interrupts); i++)
        sigaction(interrupts[i], &noting, &saved[i]);
    bool ok = tcsetattr(fd, TCSAFLUSH, &hidden) == 0 && fi_write_all(fd, fi_span_of(prompt)) &&
              read_line(fd, reply, size);
    tcsetattr(fd, TCSANOW, &before);
    ok = fi_write_all(fd, fi_span_of("\n")) && ok;
    for (size_t i = 0; i < FI_COUNT(interrupts); i++)
        sigaction(interrupts[i], &saved[i], NULL);
    if (caught != 0)
        raise(caught);
    caught = 0;
    return ok;
}

bool terminal_read(const char *prompt, bool echo, char *reply, size_t size, struct fi_fault *fault)
{
    const int fd = open_terminal();

    memset(reply, 0, size);
    if (fd < 0)
        return fi_failf(fault, FI_CONVERSATION_FAILED, "there is no terminal to ask on");
    fflush(stdout);
    const bool ok = echo ? fi_write_all(fd, fi_span_of(prompt)) && read_line(fd, reply, size)
                         : read_hidden(fd, prompt, reply, size);
    close(fd);
    return ok || fi_fail(fault, FI_CANCELLED);
}

bool terminal_confirm(const char *question, bool by_default)
{
    char prompt[1024] = "";
    char reply[16];
    struct fi_fault fault;

    fi_append(prompt, sizeof prompt, "%s %s ", question, by_default ? "[Y/n]" : "[y/N]");
    while (terminal_read(prompt, true, reply, sizeof reply, &fault)) {
        const struct fi_span word = fi_span_trim(fi_span_of(reply));
        if (word.length == 0)
            return by_default;
        if (fi_span_is_caseless(word, "y") || fi_span_is_caseless(word, "yes"))
            return true;
        if (fi_span_is_caseless(word, "n") || fi_span_is_caseless(word, "no"))
            return false;
    }
    return false;
}

bool terminal_secret(const char *prompt, char *reply, size_t size, struct fi_fault *fault)
{
    const char *const program = getenv("SSH_ASKPASS");

    if (terminal_present())
        return terminal_read(prompt, false, reply, size, fault);
    if (program == NULL || program[0] == '\0')
        return fi_failf(fault, FI_CONVERSATION_FAILED,
                        "there is no terminal to ask for the PIN on; use one, or set SSH_ASKPASS "
                        "to a program that asks");
    return askpass_run(&(struct askpass){.program = program}, prompt, reply, size, fault);
}
