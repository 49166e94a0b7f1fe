/* Recognising the user's local password. The answer only keeps a text from the key. */
#include "pam_facein/module/attempt.h"

#include <fcntl.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#define FEEDER_MS 200 /* in a pipeline, the writer may start after the caller */

enum fi_password_check password_check(const struct attempt *attempt, const char *text)
{
    struct fi_fault fault = {0};
    const enum fi_password_check found = fi_password_check(attempt->user, text, &fault);

    if (fault.message[0] != '\0')
        audit_debug(attempt, "password", fault.message);
    return found;
}

/* Copies the start of standard input, a file or a pipe, and leaves it there. */
static ssize_t peek(char *text, size_t size)
{
    const off_t position = lseek(STDIN_FILENO, 0, SEEK_CUR);
    int copy[2];

    if (position >= 0)
        return pread(STDIN_FILENO, text, size, position);
    if (pipe2(copy, O_CLOEXEC) != 0)
        return -1;
    const ssize_t length =
        tee(STDIN_FILENO, copy[1], size, SPLICE_F_NONBLOCK) > 0 ? read(copy[0], text, size) : -1;
    close(copy[0]);
    close(copy[1]);
    return length;
}

bool password_input_is_ready(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    return isatty(STDIN_FILENO) != 1 && poll(&input, 1, FEEDER_MS) == 1;
}

bool password_is_next_line(struct attempt *attempt)
{
    char line[PAM_MAX_RESP_SIZE + 1] = "";
    struct fi_fault ignored;

    if (peek(line, sizeof line - 1) <= 0)
        return false;
    line[strcspn(line, "\r\n")] = '\0';
    const enum fi_password_check found = password_check(attempt, line);
    /* A PIN that a finger makes needless stays in the pipe, where a later module would find it. */
    if (found == FI_PASSWORD_DIFFERS && attempt->settings.verification_required &&
        line[strspn(line, "0123456789")] == '\0' && withhold_prepare(attempt, &ignored)) {
        withhold_note(attempt, line);
        withhold_noted(attempt, false, false);
    }
    sodium_memzero(line, sizeof line);
    return found == FI_PASSWORD_MATCHES;
}
