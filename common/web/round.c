/* The courier is trusted with nothing: it can only delay, and what it says is escaped. */
#include "common/web/round.h"

#include <errno.h>
#include <poll.h>
#include <sodium.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/system/helper_account.h"

#define POLL_MS 50
#define SLACK_MS 1000 /* the courier keeps the real deadlines, and knows the cause */
#define SPARE_SECONDS 10
#define REPORTS_MAX (FI_COURIER_LINES_MAX + 2)

struct report {
    char kind;
    char text[FI_WEB_SEALED_SIZE];
};

static bool choose_identity(struct fi_launch *launch, struct fi_fault *fault)
{
    return fi_launch_as(launch, FI_COURIER_ACCOUNT, "facein-web(7)", getuid(), fault) ||
           fi_fail_at(fault, "the courier");
}

bool fi_web_ready(const struct fi_settings *settings, struct fi_fault *fault)
{
    struct fi_launch unused;

    if (settings->page.url[0] == '\0' || settings->relay.url[0] == '\0')
        return fi_failf(fault, FI_NO_ROUTE,
                        "route web needs %s=https://... in " FI_CONFIGURATION_FILE
                        "; see facein-web(7)",
                        settings->page.url[0] == '\0' ? "page" : "relay");
    if (strcmp(settings->page.origin, settings->relay.origin) == 0)
        return fi_failf(fault, FI_NO_ROUTE,
                        "page= and relay= have one origin, so the relay could act as the page; "
                        "give each its own host name");
    if (access(FI_COURIER_PATH, F_OK) != 0)
        return fi_failf(fault, FI_NO_ROUTE,
                        "route web is not installed; install libpam-facein-web, or build with "
                        "-DFACEIN_WEB=ON");
    if (choose_identity(&unused, fault))
        return true;
    fault->reason = FI_NO_ROUTE;
    return false;
}

static bool relay_failed(const struct fi_web_round *round, const char *cause,
                         struct fi_fault *fault)
{
    return fi_failf(fault, FI_RELAY_DOWN, "the relay %s failed: %s; try again, or check relay=",
                    round->settings->relay.origin, fi_shown(cause).text);
}

static bool tell(const struct fi_web_round *round, const char *text)
{
    return send(round->courier.output, text, strlen(text), MSG_NOSIGNAL) == (ssize_t)strlen(text);
}

static bool send_errand(const struct fi_web_round *round)
{
    const struct fi_web_request *const request = &round->request;
    const bool notifies = round->notice_topic.text[0] != '\0';
    char errand[FI_COURIER_ERRAND_MAX] = "";

    return fi_append(errand, sizeof errand, FI_COURIER_TAG "\n%u\n%s\n%s\n%s\n%s\n%s\n%s\n%s\n",
                     round->settings->web_timeout, round->settings->relay.url, request->topic.text,
                     request->reply_topic.text, request->sealed, round->notice_topic.text,
                     notifies ? request->link : "", notifies ? round->notice : "") &&
           tell(round, errand);
}

static bool start_courier(struct fi_web_round *round, struct fi_fault *fault)
{
    struct fi_launch launch = {
        .exec = execve,
        .arguments = (const char *const[]){FI_COURIER_PATH, NULL},
        .environment = (char *const[]){NULL},
        .streams = FI_DIALOGUE,
        .seconds = (uint16_t)(round->settings->web_timeout + SPARE_SECONDS),
        .from_root = true,
    };

    if (!choose_identity(&launch, fault))
        return false;
    round->started = fi_supervised_start(&round->courier, &launch, fault);
    if (!round->started)
        return fi_fail_at(fault, "the courier");
    return send_errand(round) || relay_failed(round, "the courier did not start", fault);
}

static bool take_report(struct fi_web_round *round, struct report *report)
{
    const char *const end = memchr(round->heard, '\n', round->heard_length);

    if (end == NULL)
        return false;
    const size_t length = (size_t)(end - round->heard);
    *report = (struct report){.kind = round->heard[0]};
    if (length > 0)
        memcpy(report->text, round->heard + 1, length - 1);
    round->heard_length -= length + 1;
    memmove(round->heard, end + 1, round->heard_length);
    return true;
}

/* The time running out is reported as if the courier had said so. */
static bool hear(struct fi_web_round *round, struct report *report, int64_t deadline,
                 struct fi_fault *fault)
{
    struct pollfd watch = {.fd = round->courier.output, .events = POLLIN};

    while (!take_report(round, report)) {
        if (round->cancelled != NULL && round->cancelled(round->context))
            return fi_fail(fault, FI_CANCELLED);
        poll(&watch, 1, fi_deadline_left(deadline, POLL_MS));
        /* With the buffer full, this reads nothing, which counts as the end. */
        const ssize_t got = read(watch.fd, round->heard + round->heard_length,
                                 sizeof round->heard - round->heard_length);
        if (got > 0) {
            round->heard_length += (size_t)got;
        } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
            return relay_failed(round, "the courier ended early", fault);
        } else if (fi_deadline_passed(deadline)) {
            *report = (struct report){.kind = FI_REPORT_TIME_UP};
            return true;
        }
    }
    if (++round->lines > REPORTS_MAX)
        return relay_failed(round, "it sends junk", fault);
    return report->kind != FI_REPORT_FAILED || relay_failed(round, report->text, fault);
}

static bool hold_interrupt(sigset_t *before)
{
    sigset_t interrupt;

    sigemptyset(&interrupt);
    sigaddset(&interrupt, SIGINT);
    return pthread_sigmask(SIG_BLOCK, &interrupt, before) == 0;
}

bool fi_web_post(struct fi_web_round *round, struct fi_challenge *challenge, struct fi_fault *fault)
{
    const int64_t deadline = fi_deadline_in(FI_COURIER_REACH_MS + SLACK_MS);
    struct report report = {0};

    round->holding = round->holds_interrupt && hold_interrupt(&round->mask);
    if (!fi_web_reply_key_draw(&round->key))
        return fi_fail_errno(fault, FI_SYSTEM_ERROR, "cannot draw a reply key");
    memcpy(challenge->reply_key, round->key.public_half, sizeof challenge->reply_key);
    if (!fi_web_request_make(&round->request, challenge, &round->settings->page))
        return fi_failf(fault, FI_SYSTEM_ERROR, "cannot seal the request");
    if (!start_courier(round, fault))
        return false;
    const bool heard = hear(round, &report, deadline, fault);
    round->may_be_posted = report.kind != FI_REPORT_FAILED;
    return heard &&
           (report.kind == FI_REPORT_POSTED || relay_failed(round, "it does not answer", fault));
}

int64_t fi_web_deadline(const struct fi_web_round *round)
{
    return fi_deadline_in(1000 * (int64_t)round->settings->web_timeout + SLACK_MS);
}

bool fi_web_await(struct fi_web_round *round, struct fi_web_answer *answer, int64_t deadline,
                  struct fi_fault *fault)
{
    struct report report = {0};

    while (!round->answered) {
        if (!hear(round, &report, deadline, fault))
            return false;
        if (report.kind == FI_REPORT_TIME_UP)
            return fi_fail(fault, FI_NO_ANSWER);
        if (report.kind == FI_REPORT_NOT_NOTIFIED && round->needs_notice)
            return relay_failed(round, report.text, fault);
        if (report.kind == FI_REPORT_NOT_NOTIFIED && round->not_notified != NULL)
            round->not_notified(round->context, fi_shown(report.text).text);
        round->answered = report.kind == FI_REPORT_LINE &&
                          fi_web_answer_open(answer, fi_span_of(report.text), &round->key);
    }
    return true;
}

/* Unless it is answered, the courier gets a moment to mark the request as closed. */
static void dismiss_courier(struct fi_web_round *round)
{
    struct pollfd ended = {.fd = round->courier.supervisor.channel, .events = POLLIN};

    if (!round->answered && shutdown(round->courier.output, SHUT_WR) == 0)
        poll(&ended, 1, FI_COURIER_CLOSE_MS);
    fi_supervised_end(&round->courier);
}

void fi_web_end(struct fi_web_round *round)
{
    sodium_memzero(&round->key, sizeof round->key);
    if (round->started)
        dismiss_courier(round);
    if (round->holding)
        pthread_sigmask(SIG_SETMASK, &round->mask, NULL);
    round->started = round->holding = false;
}

struct fi_web_code fi_web_code_in(const char *typed)
{
    struct fi_web_code code = {""};

    for (const char *next = typed; *next != '\0'; next++) {
        if (strchr(" \t\r-", *next) == NULL && !fi_append(code.text, sizeof code.text, "%c", *next))
            return (struct fi_web_code){""};
    }
    return code;
}
