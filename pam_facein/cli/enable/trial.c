#include "pam_facein/cli/enable/trial.h"

#include <fcntl.h>
#include <poll.h>
#include <security/pam_appl.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/system/atomic_file.h"
#include "pam_facein/cli/keys/pin_memory.h"
#include "pam_facein/cli/ui/command.h"

#define TICK_MS 5
#define SETTLE_MS 40       /* for the rest of a prompt */
#define ODD_PROMPT_MS 2000 /* for one that is empty, or echoes */
#define PROGRAM_SECONDS 20 /* on top of what the module may take */
#define MESSAGE_SIZE 8192

struct watch {
    const struct trial *trial;
    struct sighting *seen;
    struct backstage *backstage;
    int master;
    int slave; /* held open, so that the master has no end of file between runs */
    char line[1024];
    size_t length;
    bool in_answer; /* until the line's end, the program is only echoing stars */
    int64_t last_output;
    int64_t deadline;
    unsigned int answers;
    bool over;
};

static void allow_time(struct watch *watch)
{
    const struct fi_settings *const settings = watch->trial->settings;
    const int64_t phone = fi_service_tries(watch->trial->plan->service, settings, FI_ROUTE_WEB)
                              ? settings->web_timeout
                              : 0;
    const int64_t key =
        watch->trial->offer == OFFER_KEY ? phone + 2 * (int64_t)settings->timeout : 0;

    watch->deadline = fi_deadline_in(
        1000 * (PROGRAM_SECONDS + settings->registry_timeout + settings->wait + key));
}

static struct fi_span current_line(const struct watch *watch)
{
    return fi_span_trim((struct fi_span){watch->line, watch->length});
}

static void end_line(struct watch *watch)
{
    const struct fi_span line = current_line(watch);

    if (line.length > 0 && !watch->in_answer) {
        watch->seen->last_words = fi_shown_span(line);
        if (watch->trial->offer == OFFER_KEY && !watch->seen->reached_module)
            fprintf(stderr, "%.*s\n", (int)line.length, line.text);
    }
    watch->length = 0;
    watch->in_answer = false;
}

static void read_terminal(struct watch *watch)
{
    char text[512];
    ssize_t count;

    while (!fi_deadline_passed(watch->deadline) &&
           (count = read(watch->master, text, sizeof text)) > 0) {
        for (ssize_t i = 0; i < count; i++) {
            if (text[i] == '\n')
                end_line(watch);
            else if ((unsigned char)text[i] >= ' ' && watch->length + 1 < sizeof watch->line)
                watch->line[watch->length++] = text[i];
        }
        watch->last_output = fi_deadline_in(0);
    }
}

static struct fi_span field_of(const char *fields, const char *name)
{
    struct fi_span rest = fi_span_of(fields);
    struct fi_span word;

    while (fi_span_word(&rest, &word)) {
        if (!fi_span_skip_caseless(&word, name))
            continue;
        if (word.length >= 2 && fi_span_skip_caseless(&word, "\""))
            word.length--;
        return word;
    }
    return fi_span_of("");
}

static enum fi_reason reason_named(struct fi_span token)
{
    for (int reason = 0; reason < FI_REASON_END; reason++) {
        const char *const own = fi_reason_info((enum fi_reason)reason)->token;

        if (own != NULL && fi_span_is_caseless(token, own))
            return (enum fi_reason)reason;
    }
    return FI_SYSTEM_ERROR;
}

static void note_audit(struct watch *watch, const char *fields)
{
    struct sighting *const seen = watch->seen;

    /* Being asked again, in the same run or the next, shows that nothing else has admitted. */
    if (seen->reached_module) {
        watch->over = true;
        return;
    }
    /* The module's last words were written before its audit line. */
    read_terminal(watch);
    seen->reached_module = true;
    seen->reason = reason_named(field_of(fields, "reason="));
    seen->user = fi_shown_span(field_of(fields, "user="));
    watch->over = watch->trial->only_to_module ||
                  (watch->trial->offer == OFFER_KEY && seen->reason != FI_VERIFIED);
}

/* libpam starts a module's line with "pam_NAME(SERVICE:TYPE): ". */
static void note_message(struct watch *watch, const char *message)
{
    const char *const module = strstr(message, " pam_");
    const char *const service = module != NULL ? module + 1 + strcspn(module + 1, "( ") : "";
    const char *const text = strstr(service, "): ");

    if (service[0] != '(' || text == NULL)
        return;
    if (watch->seen->service.text[0] == '\0')
        watch->seen->service =
            fi_shown_span((struct fi_span){service + 1, strcspn(service + 1, ":")});
    struct fi_span name = fi_span_of(module + 1);
    struct fi_span said = fi_span_of(text + strlen("): "));
    if (fi_span_skip_caseless(&name, "pam_facein(") && fi_span_skip_caseless(&said, "result="))
        note_audit(watch, said.text);
    else if (watch->trial->plan->service->kind == FI_SERVICE_LOGIN &&
             fi_span_skip_caseless(&said, STAGE_SESSION_MARK))
        watch->seen->admitted = watch->over = true;
}

/* A use of the key belongs in the real log. The failures that we provoke would raise alarms. */
static void read_log(struct watch *watch)
{
    static const struct sockaddr_un real = {AF_UNIX, "/dev/log"};
    const int log = watch->backstage->log;
    char message[MESSAGE_SIZE];
    ssize_t length;

    while (!watch->over && (length = recv(log, message, sizeof message - 1, MSG_DONTWAIT)) > 0) {
        message[length] = '\0';
        if (watch->trial->offer == OFFER_KEY && !watch->seen->reached_module)
            sendto(log, message, (size_t)length, MSG_DONTWAIT, (const struct sockaddr *)&real,
                   sizeof real);
        note_message(watch, message);
    }
}

/* sudoers can give a prompt any wording, so one is known by the terminal's state. */
static bool is_at_prompt(const struct watch *watch)
{
    const struct fi_span line = current_line(watch);
    struct termios mode;

    if (watch->in_answer || !fi_deadline_passed(watch->last_output + SETTLE_MS) ||
        tcgetattr(watch->master, &mode) != 0)
        return false;
    const bool hidden = (mode.c_lflag & ECHO) == 0;
    if (hidden && line.length > 0)
        return true;
    return fi_deadline_passed(watch->last_output + ODD_PROMPT_MS) &&
           (line.length > 0 ? line.text[line.length - 1] == ':'
                            : hidden && (mode.c_lflag & ICANON) != 0);
}

static void type_line(struct watch *watch, const char *text)
{
    watch->over = !fi_write_all(watch->master, fi_span_of(text)) ||
                  !fi_write_all(watch->master, fi_span_of("\n"));
    watch->in_answer = true;
    watch->answers++;
    allow_time(watch);
}

static void ask_the_person(struct watch *watch)
{
    char reply[PAM_MAX_RESP_SIZE] = "";
    struct fi_fault fault;

    watch->line[watch->length] = '\0';
    if (pin_memory_ask(NULL, watch->length > 0 ? watch->line : "PIN of your security key: ", reply,
                       sizeof reply, &fault)) {
        type_line(watch, reply);
    } else {
        cli_warn("%s", fault.message);
        watch->seen->reason = FI_CONVERSATION_FAILED;
        watch->over = true;
    }
    sodium_memzero(reply, sizeof reply);
}

/* The PIN goes to the module alone, and the stand-in password to one prompt alone. */
static void answer(struct watch *watch)
{
    const struct trial *const trial = watch->trial;
    struct sighting *const seen = watch->seen;
    const unsigned int enters = trial->settings->start_on_empty ? 1 : 0;

    if (watch->answers < enters && !seen->reached_module && trial->offer != OFFER_PASSWORD) {
        type_line(watch, "");
        return;
    }
    if (trial->offer == OFFER_KEY && !seen->reached_module) {
        ask_the_person(watch);
        return;
    }
    seen->last_words = fi_shown_span(current_line(watch));
    const bool first = !seen->prompted_before && !seen->prompted_after;
    *(seen->reached_module ? &seen->prompted_after : &seen->prompted_before) = true;
    if (first && trial->offer != OFFER_KEY && !trial->only_to_module)
        type_line(watch, trial->offer == OFFER_PASSWORD ? watch->backstage->password : "");
    else
        watch->over = true;
}

/* Returns whether the child ended by itself with 0. */
static bool follow(struct watch *watch, pid_t pid)
{
    struct pollfd log = {.fd = watch->backstage->log, .events = POLLIN};
    bool ended = false;
    int status = 1;

    allow_time(watch);
    watch->last_output = fi_deadline_in(0);
    while (!ended && !watch->over) {
        poll(&log, 1, TICK_MS);
        ended = waitpid(pid, &status, WNOHANG) != 0;
        read_terminal(watch);
        const bool at_prompt = !ended && is_at_prompt(watch);
        /* Whose prompt it is depends on all that was logged before it. */
        read_log(watch);
        if (at_prompt && !watch->over)
            answer(watch);
        watch->seen->hung = !ended && !watch->over && fi_deadline_passed(watch->deadline);
        watch->over = watch->over || watch->seen->hung;
    }
    if (!ended) {
        kill(-pid, SIGKILL);
        kill(pid, SIGKILL);
        waitpid(pid, NULL, 0);
    }
    return ended && status == 0;
}

static bool prepare(struct watch *watch)
{
    struct backstage *const backstage = watch->backstage;
    uint8_t random[(sizeof backstage->password - 1) / 2];

    backstage->log = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    watch->master = posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (backstage->log < 0 || watch->master < 0 || unlockpt(watch->master) != 0 ||
        ptsname_r(watch->master, backstage->terminal, sizeof backstage->terminal) != 0 ||
        !fi_random(random, sizeof random))
        return false;
    sodium_bin2hex(backstage->password, sizeof backstage->password, random, sizeof random);
    /* The terminal stays root's, so that no process of the user's can read what is typed. */
    watch->slave = open(backstage->terminal, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return watch->slave >= 0;
}

static bool run(struct watch *watch, struct fi_fault *fault)
{
    const struct trial *const trial = watch->trial;
    struct backstage *const backstage = watch->backstage;

    fflush(stdout);
    const pid_t pid = prepare(watch) ? fork() : -1;
    if (pid < 0)
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot start %s on a terminal", trial->name);
    if (pid == 0) {
        close(watch->master);
        stage_program(trial, backstage);
    }
    const bool succeeded = follow(watch, pid);
    if (backstage->broken) {
        *fault = backstage->fault;
        return false;
    }
    watch->seen->admitted = watch->seen->admitted || backstage->admitted;
    watch->seen->admitted_again = trial->twice && succeeded;
    return true;
}

bool trial_run(const struct trial *trial, struct sighting *seen, struct fi_fault *fault)
{
    struct watch watch = {.trial = trial, .seen = seen, .master = -1, .slave = -1};

    *seen = (struct sighting){0};
    if (trial->offer == OFFER_KEY)
        pin_memory_check();
    watch.backstage = mmap(NULL, sizeof *watch.backstage, PROT_READ | PROT_WRITE,
                           MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (watch.backstage == MAP_FAILED)
        return fi_fail(fault, FI_NO_MEMORY);
    const bool ok = run(&watch, fault);
    const int fds[] = {watch.master, watch.slave, watch.backstage->log};
    for (size_t i = 0; i < FI_COUNT(fds); i++) {
        if (fds[i] >= 0)
            close(fds[i]);
    }
    munmap(watch.backstage, sizeof *watch.backstage);
    return ok;
}
