/* A prompt on the terminal itself, which no flag or setting of sudo's can reword or redirect. */
#include "pam_facein/module/attempt.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "common/base/clock.h"

#define POLL_MS 50
#define PATIENCE_MS ((int64_t)300 * 1000)

static const int endings[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP};

static int open_terminal(void)
{
    return open("/dev/tty", O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
}

bool terminal_is_there(void)
{
    const int fd = open_terminal();

    if (fd >= 0)
        close(fd);
    return fd >= 0;
}

bool terminal_has_closed(void)
{
    return isatty(STDERR_FILENO) != 1 && errno == EIO;
}

static bool must_stop(void)
{
    sigset_t pending;
    bool found = sigpending(&pending) != 0;

    for (size_t i = 0; !found && i < FI_COUNT(endings); i++)
        found = sigismember(&pending, endings[i]) == 1;
    return found;
}

static bool print(int fd, const char *text)
{
    return write(fd, text, strlen(text)) == (ssize_t)strlen(text);
}

static bool read_line(int fd, char *reply, size_t size)
{
    const int64_t deadline = fi_deadline_in(PATIENCE_MS);
    struct pollfd watch = {.fd = fd, .events = POLLIN};

    while (!must_stop() && !fi_deadline_passed(deadline)) {
        if (poll(&watch, 1, POLL_MS) <= 0)
            continue;
        const ssize_t length = read(fd, reply, size - 1);
        if (length >= 0 || errno != EAGAIN) {
            reply[strcspn(reply, "\r\n")] = '\0';
            return length > 0;
        }
    }
    return false;
}

/* TCSAFLUSH discards what was typed before the prompt, and the rest of a line that is too long. */
static bool converse(int fd, const char *prompt, char *reply, size_t size)
{
    struct termios before;

    /* In the background, tcdrain stops us until the shell has put the job's own mode back. */
    if (tcdrain(fd) != 0 || tcgetattr(fd, &before) != 0)
        return false;
    struct termios hidden = before;
    hidden.c_iflag |= ICRNL;
    hidden.c_lflag = (hidden.c_lflag | ICANON) & ~(tcflag_t)(ECHO | ECHONL);
    const bool answered =
        tcsetattr(fd, TCSAFLUSH, &hidden) == 0 && print(fd, prompt) && read_line(fd, reply, size);
    tcsetattr(fd, TCSAFLUSH, &before);
    return print(fd, "\n") && answered;
}

/* A signal takes effect only once the terminal has its mode back. */
bool terminal_prompt(const char *prompt, char *reply, size_t size, struct fi_fault *fault)
{
    sigset_t held, before;

    memset(reply, 0, size);
    sigemptyset(&held);
    for (size_t i = 0; i < FI_COUNT(endings); i++)
        sigaddset(&held, endings[i]);
    if (pthread_sigmask(SIG_BLOCK, &held, &before) != 0)
        return fi_fail(fault, FI_CONVERSATION_FAILED);
    const int fd = open_terminal();
    const bool answered = fd >= 0 && converse(fd, prompt, reply, size);
    if (fd >= 0)
        close(fd);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return answered || fi_fail(fault, FI_CANCELLED);
}
