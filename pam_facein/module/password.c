/* Recognising the user's local password. The answer only keeps a text from the key. */
#include "pam_facein/module/attempt.h"

#include <fcntl.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"

#define POLL_MS 50
#define GRACE_MS 300
#define FEEDER_MS 200 /* in a pipeline, the writer may start after the caller */

enum fi_password_check password_check(const struct attempt *attempt, const char *text)
{
    const int64_t deadline = fi_deadline_in(1000 * (int64_t)FI_PASSWORD_SECONDS);
    const size_t name_size = strlen(attempt->user) + 1;
    const size_t size = name_size + strlen(text) + 1;
    uint8_t packet[FI_PASSWORD_PACKET_MAX];
    uint8_t reply = FI_PASSWORD_UNKNOWN;
    struct fi_writer received = {.data = &reply, .capacity = 1};
    enum fi_receipt receipt = FI_RECEIVED_END;
    struct fi_child helper;
    struct fi_fault fault;

    if (text[0] == '\0' || size > sizeof packet)
        return FI_PASSWORD_UNKNOWN;
    if (!fi_child_spawn(&helper, FI_PASSWORD_PATH, &fault)) {
        audit_debug(attempt, "password", fault.message);
        return FI_PASSWORD_UNKNOWN;
    }
    memcpy(packet, attempt->user, name_size);
    memcpy(packet + name_size, text, size - name_size);
    if (fi_packet_send(helper.channel, (struct fi_bytes){packet, size}))
        receipt = FI_RECEIVED_NOTHING;
    sodium_memzero(packet, sizeof packet);
    while (receipt == FI_RECEIVED_NOTHING && !fi_deadline_passed(deadline))
        receipt = fi_packet_receive(helper.channel, &received, POLL_MS);
    fi_child_end(&helper, GRACE_MS);
    return receipt == FI_RECEIVED && reply <= FI_PASSWORD_MATCHES ? (enum fi_password_check)reply
                                                                  : FI_PASSWORD_UNKNOWN;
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
