/* Asking through GnuPG's pinentry, which speaks the line-based Assuan protocol. */
#include "pam_facein/cli/ui/question.h"

#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/encoding.h"
#include "common/channel/prover_call.h"
#include "common/system/supervisor.h"

#define LINE_SIZE 1000 /* Assuan's limit */
#define POLL_MS 50
#define ERROR_CODE_MASK 0xffff
#define ERROR_TIMEOUT 62
#define ERROR_CANCELLED 99
#define ERROR_NOT_CONFIRMED 114

struct pinentry {
    int socket;
    const struct question *question;
    struct fi_fault *fault;
};

static bool read_line(const struct pinentry *pinentry, char line[static LINE_SIZE])
{
    const struct question *const question = pinentry->question;
    struct pollfd watch = {.fd = pinentry->socket, .events = POLLIN};

    for (size_t length = 0; length < LINE_SIZE;) {
        if (question_cancelled(question))
            return fi_fail(pinentry->fault, FI_CANCELLED);
        if (poll(&watch, 1, POLL_MS) <= 0)
            continue;
        if (read(pinentry->socket, &line[length], 1) != 1)
            break;
        if (line[length++] == '\n') {
            line[length - 1] = '\0';
            return true;
        }
    }
    return fi_fail(pinentry->fault, FI_CONVERSATION_FAILED);
}

static void take_data(struct fi_pin *pin, struct fi_span data)
{
    size_t length = strlen(pin->text);

    for (size_t i = 0; i < data.length && length + 1 < sizeof pin->text; i++) {
        uint8_t byte = (uint8_t)data.text[i];
        if (byte == '%' && i + 2 < data.length &&
            fi_hex_decode(&byte, 1, (struct fi_span){data.text + i + 1, 2}))
            i += 2;
        pin->text[length++] = (char)byte;
    }
}

static enum fi_reason meaning_of(struct fi_span error)
{
    struct fi_span number;
    uint64_t code = 0;

    if (!fi_span_word(&error, &number) || !fi_span_number(number, UINT32_MAX, &code))
        return FI_CONVERSATION_FAILED;
    code &= ERROR_CODE_MASK;
    return code == ERROR_CANCELLED || code == ERROR_NOT_CONFIRMED || code == ERROR_TIMEOUT
               ? FI_REFUSED
               : FI_CONVERSATION_FAILED;
}

/* Data that comes first is added to reply, unless that is NULL. */
static bool await_ok(const struct pinentry *pinentry, struct fi_pin *reply)
{
    char line[LINE_SIZE];
    bool ok = false;

    while (!ok && read_line(pinentry, line)) {
        struct fi_span rest = fi_span_of(line);
        if (fi_span_skip_caseless(&rest, "ERR ")) {
            fi_fail(pinentry->fault, meaning_of(rest));
            break;
        }
        if (fi_span_skip_caseless(&rest, "D ") && reply != NULL)
            take_data(reply, rest);
        else
            ok = fi_span_skip_caseless(&rest, "OK");
    }
    sodium_memzero(line, sizeof line);
    return ok;
}

static bool command(const struct pinentry *pinentry, const char *verb, const char *text,
                    struct fi_pin *reply)
{
    char line[LINE_SIZE] = "";

    fi_append(line, sizeof line, "%s", verb);
    for (; *text != '\0'; text++)
        fi_append(line, sizeof line, *text == '%' || *text == '\n' ? "%%%02X" : "%c", *text);
    /* A server must not be able to move the question to the terminal by making it long. */
    if (!fi_append(line, sizeof line, "\n"))
        return fi_failf(pinentry->fault, FI_BAD_INPUT, "the request is too long to show");
    if (send(pinentry->socket, line, strlen(line), MSG_NOSIGNAL) != (ssize_t)strlen(line))
        return fi_fail(pinentry->fault, FI_CONVERSATION_FAILED);
    return await_ok(pinentry, reply);
}

/* With no terminal, pinentry-tty does not fail as the others do: it says that the user refused. */
static bool can_show_window(const struct pinentry *pinentry)
{
    struct fi_pin flavour = {""};

    return !command(pinentry, "GETINFO flavor", "", &flavour) || strcmp(flavour.text, "tty") != 0 ||
           fi_fail(pinentry->fault, FI_CONVERSATION_FAILED);
}

static bool label_button(const struct pinentry *pinentry, const char *verb, const char *label)
{
    return label == NULL || command(pinentry, verb, label, NULL);
}

static bool converse(const struct pinentry *pinentry, struct fi_pin *pin)
{
    const struct question *const question = pinentry->question;
    char description[LINE_SIZE] = "";
    const char *const confirm = question->notice ? "CONFIRM --one-button" : "CONFIRM";

    question_append(description, sizeof description, question);
    return await_ok(pinentry, NULL) && can_show_window(pinentry) &&
           command(pinentry, "SETTITLE FaceIn", "", NULL) &&
           command(pinentry, "SETDESC ", description, NULL) &&
           command(pinentry, "SETPROMPT PIN:", "", NULL) &&
           label_button(pinentry, "SETOK ", question->yes) &&
           label_button(pinentry, "SETCANCEL ", question->no) &&
           command(pinentry, question->reply != NULL ? "GETPIN" : confirm, "", pin);
}

bool pinentry_ask(const struct question *question, struct fi_fault *fault)
{
    /* Off the terminal, a pinentry that has no window to show fails instead of drawing on ssh's. */
    const struct fi_launch launch = {.exec = execvpe,
                                     .arguments = (const char *const[]){"pinentry", NULL},
                                     .environment = environ,
                                     .streams = FI_DIALOGUE,
                                     .uid = geteuid(),
                                     .gid = getegid()};
    struct fi_supervised program;
    struct fi_pin pin = {""};

    if (!fi_supervised_start(&program, &launch, fault))
        return fi_fail(fault, FI_CONVERSATION_FAILED);
    const bool ok = converse(&(struct pinentry){program.output, question, fault}, &pin);
    fi_supervised_end(&program);
    if (ok && question->reply != NULL) {
        memset(question->reply, 0, question->size);
        memcpy(question->reply, pin.text, strnlen(pin.text, question->size - 1));
    }
    sodium_memzero(&pin, sizeof pin);
    return ok;
}
