#include "pam_facein/cli/window/attend.h"

#include <poll.h>
#include <signal.h>
#include <sodium.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/channel/prompts.h"
#include "common/channel/window_call.h"
#include "common/settings/settings.h"
#include "pam_facein/cli/ui/ask.h"
#include "pam_facein/cli/ui/command.h"
#include "pam_facein/cli/window/subject.h"

#define REPLY_MS 5000
#define GRACE_MS 1000
/* A cue that is over sooner than this would only flash. */
#define NOTICE_DELAY_MS 100
#define HANDOVER_MS 500
#define WITHDRAWN_MS 3000
#define WARNING_MS 5000
#define FRESH_TRIES 8

struct attendance {
    const struct visit *visit;
    struct fi_request request;
    struct pages pages;
    int64_t deadline;
    int64_t pulse_at; /* when the caller is next told that the person is being asked */
    bool approved;
    bool over;
    bool stopped;           /* on the notice, or by a key that blinks unapproved */
    struct fi_sentence cue; /* to be shown from notice_at on */
    struct fi_sentence warning;
    int64_t notice_at;
    pid_t notice;
    int64_t withdrawn_at; /* when the caller left a question for the PIN behind, or 0 */
    struct report report;
};

static void tell_caller(struct attendance *attendance)
{
    const struct fi_event event = fi_event_of(FI_EVENT_ASK);

    if (!fi_deadline_passed(attendance->pulse_at))
        return;
    fi_event_send(attendance->visit->socket, &event);
    attendance->pulse_at = fi_deadline_in(FI_WINDOW_PULSE_MS);
    attendance->report.disturbed = true;
}

/* Every wait polls this, so it also keeps a caller that is still there from giving up. */
static bool is_abandoned(void *context)
{
    struct attendance *const attendance = context;
    struct pollfd watch = {.fd = attendance->visit->socket, .events = POLLRDHUP};

    if (poll(&watch, 1, 0) > 0 || fi_deadline_passed(attendance->deadline))
        return true;
    if (attendance->report.disturbed)
        tell_caller(attendance);
    return false;
}

/* Its dialog goes with it, since the supervisor sees the hang-up. */
static void close_notice(struct attendance *attendance)
{
    if (attendance->notice > 0 && kill(attendance->notice, SIGKILL) == 0)
        waitpid(attendance->notice, NULL, 0);
    attendance->notice = 0;
    attendance->cue.text[0] = '\0';
}

/* Exits with 0 only if the person cancels. An askpass that is merely telling has no such button. */
static _Noreturn void run_notice(struct attendance *attendance)
{
    const char *const askpass = attendance->visit->askpass;
    char text[PAGE_SIZE_MAX] = "";
    struct fi_fault fault;

    sodium_memzero(&attendance->report, sizeof attendance->report);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    closefrom(FI_CHANNEL_FD);
    fi_append(text, sizeof text, "%s\n\n%s", attendance->cue.text,
              pages_summary(&attendance->pages).text);
    if (attendance->warning.text[0] != '\0')
        fi_append(text, sizeof text, "\n\n%s", attendance->warning.text);
    const struct question question = {.text = text,
                                      .notice = true,
                                      .yes = attendance->over ? "Close" : "Cancel",
                                      .askpass = askpass};
    const bool ended = ask_on_desktop(&question, &fault) || fault.reason == FI_REFUSED;
    _exit(ended && askpass == NULL ? 0 : 1);
}

static void tend_notice(struct attendance *attendance)
{
    int status;

    if (attendance->notice > 0 && waitpid(attendance->notice, &status, WNOHANG) > 0) {
        attendance->notice = 0;
        attendance->stopped |= status == 0;
    }
    if (attendance->cue.text[0] == '\0' || !fi_deadline_passed(attendance->notice_at))
        return;
    tell_caller(attendance);
    attendance->notice = fork();
    if (attendance->notice == 0)
        run_notice(attendance);
    attendance->cue.text[0] = '\0';
}

static void post_notice(struct attendance *attendance, const char *text)
{
    attendance->cue.text[0] = '\0';
    fi_append(attendance->cue.text, sizeof attendance->cue.text, "%s", text);
    attendance->warning.text[0] = '\0';
    attendance->notice_at = 0;
    attendance->over = true;
    tend_notice(attendance);
}

static void leave_notice_until(struct attendance *attendance, int64_t deadline)
{
    for (; attendance->notice > 0 && !fi_deadline_passed(deadline); tend_notice(attendance))
        fi_pause(NOTICE_DELAY_MS);
    close_notice(attendance);
}

static bool is_cancelled(void *context)
{
    struct attendance *const attendance = context;

    tend_notice(attendance);
    return attendance->stopped || is_abandoned(attendance);
}

static void show(void *context, const struct fi_event *event, const char *text)
{
    struct attendance *const attendance = context;
    const bool blinks = event->type == FI_EVENT_TOUCH || event->type == FI_EVENT_FINGERPRINT;
    const bool warns = event->type == FI_EVENT_BUSY || event->type == FI_EVENT_OTHER_BUSY;
    struct fi_sentence *const kept = warns ? &attendance->warning : &attendance->cue;

    if (!warns)
        close_notice(attendance);
    attendance->stopped |= blinks && !attendance->approved;
    kept->text[0] = '\0';
    fi_append(kept->text, sizeof kept->text, "%s", text);
    attendance->notice_at = fi_deadline_in(NOTICE_DELAY_MS);
}

/*
 * The rest of a half-typed PIN would go to whatever has the focus next, so a notice takes the
 * question's place. A server could aim at that moment, and so cannot close the question at all.
 */
static bool is_withdrawn(void *context)
{
    struct attendance *const attendance = context;

    if (!is_abandoned(attendance) || attendance->request.channel == FI_ROUTE_AGENT)
        return false;
    if (attendance->withdrawn_at == 0) {
        attendance->withdrawn_at = fi_deadline_in(0);
        post_notice(attendance, "Stop typing: this request has ended.");
    }
    return fi_deadline_passed(attendance->withdrawn_at + HANDOVER_MS);
}

/* With no place for a PIN, asks for yes or no. */
static bool put_page(struct attendance *attendance, size_t number, const char *footer,
                     struct fi_pin *pin, struct fi_fault *fault)
{
    const struct page page = pages_get(&attendance->pages, number, footer);
    const struct question question = {
        .text = page.text,
        .reply = pin != NULL ? pin->text : NULL,
        .size = sizeof pin->text,
        .yes = number + 1 < pages_count(&attendance->pages) ? "_Next page" : "_Approve",
        .no = "_Refuse",
        .askpass = attendance->visit->askpass,
        .cancelled = pin != NULL ? is_withdrawn : is_abandoned,
        .context = attendance,
    };

    close_notice(attendance);
    tell_caller(attendance);
    return ask_on_desktop(&question, fault) &&
           (!is_abandoned(attendance) || fi_fail(fault, FI_CANCELLED)) &&
           (pin == NULL || pin->text[0] != '\0' || fi_fail(fault, FI_REFUSED));
}

/* Only the last page can approve, so nothing is approved that was not on the screen. */
static bool get_approval(struct attendance *attendance, const char *footer, struct fi_pin *pin,
                         struct fi_fault *fault)
{
    const size_t last = pages_count(&attendance->pages) - 1;

    for (size_t number = 0; number < last && !attendance->approved; number++) {
        if (!put_page(attendance, number, "There is more. Go on to the next page?", NULL, fault))
            return false;
    }
    attendance->approved = put_page(attendance, last, footer, pin, fault);
    return attendance->approved;
}

static bool confirm(struct attendance *attendance, struct fi_fault *fault)
{
    return attendance->approved ||
           get_approval(attendance, "Approve, then touch your key.", NULL, fault);
}

static bool recall(const struct fi_event *event, struct fi_pin *pin)
{
    struct report report = {.kind = REPORT_RECALL};
    struct fi_writer reply = fi_writer_over(pin, sizeof *pin);

    return fi_span_copy(fi_span_of(event->text), report.device, sizeof report.device) &&
           fi_packet_send(FI_CHANNEL_FD, (struct fi_bytes){(uint8_t *)&report, sizeof report}) &&
           fi_packet_receive(FI_CHANNEL_FD, &reply, REPLY_MS) == FI_RECEIVED &&
           pin->text[0] != '\0';
}

static bool is_remembered(const struct fi_event *event)
{
    struct fi_pin pin = {""};
    const bool found = recall(event, &pin);

    sodium_memzero(&pin, sizeof pin);
    /* The last tries are the person's to spend. */
    return found && event->tries != FI_UNKNOWN && event->tries > FI_PIN_RESERVE;
}

static bool ask_for_pin(struct attendance *attendance, const struct fi_event *event,
                        struct fi_pin *pin, struct fi_fault *fault)
{
    const struct fi_credential *const credential = fi_event_credential(event, &attendance->request);
    char footer[PAGE_FOOTER_MAX] = "";
    char label[40];

    fi_escape(label, sizeof label, fi_span_of(credential != NULL ? credential->label : ""), "%");
    if (credential != NULL)
        fi_append(footer, sizeof footer, "To approve, give the PIN of key \"%s\", then touch it.",
                  label);
    else
        fi_append(footer, sizeof footer, "To approve, give your key's PIN, then touch it.");
    if (event->tries < FRESH_TRIES)
        fi_append(footer, sizeof footer, "\nA wrong PIN was given: %u %s left.", event->tries,
                  event->tries == 1 ? "try" : "tries");
    if (!get_approval(attendance, footer, pin, fault))
        return false;
    attendance->report.pin = *pin;
    return true;
}

static bool answer(void *context, const struct fi_event *event, const char *prompt,
                   struct fi_pin *pin, struct fi_fault *fault)
{
    struct attendance *const attendance = context;

    (void)prompt;
    if (event->type == FI_EVENT_ASK)
        return confirm(attendance, fault);
    if (is_remembered(event)) {
        if (!confirm(attendance, fault))
            return false;
        /* It may have been forgotten while the dialog was open. */
        if (recall(event, pin))
            return true;
    }
    return ask_for_pin(attendance, event, pin, fault);
}

static bool read_request(struct attendance *attendance, struct fi_credentials *credentials,
                         struct fi_fault *fault)
{
    const struct visit *const visit = attendance->visit;
    struct fi_request *const request = &attendance->request;
    uint8_t bytes[FI_WINDOW_NOTE_SIZE + 1];
    char note[FI_WINDOW_NOTE_SIZE];
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);

    if (fi_packet_receive(visit->socket, &packet, REPLY_MS) != FI_RECEIVED)
        return fi_fail(fault, FI_NO_WINDOW);
    struct fi_reader reader = fi_reader_over(bytes, packet.length);
    fi_read_text(&reader, FI_PREFIX_16, note, sizeof note);
    if (!fi_read_done(&reader) || !fi_request_receive(visit->socket, request, credentials))
        return fi_fail(fault, FI_NO_WINDOW);
    request->asks_first = true;
    request->timeout = MIN(request->timeout, FI_SECONDS_MAX);
    attendance->deadline = fi_deadline_in(1000 * (int64_t)request->timeout + GRACE_MS);
    return subject_describe(&attendance->pages,
                            &(struct subject){request, note, visit->caller, visit->waiting}, fault);
}

/* The prover's own report says more, such as the tries left. */
static struct fi_event failure_for(const struct fi_event *last, enum fi_reason reason)
{
    if (last->type == FI_EVENT_ERROR && fi_event_reason(last) == reason)
        return *last;
    if (reason == FI_NO_WINDOW || reason == FI_CONVERSATION_FAILED)
        return fi_event_error(FI_NO_AGENT);
    if (reason == FI_LATE || reason == FI_CANCELLED)
        return fi_event_error(FI_NO_TOUCH);
    return fi_event_error(reason < FI_FIRST_LOCAL_REASON ? reason : FI_REFUSED);
}

/* A key that blinks for another program must be warned of, though the request has failed. */
static void warn_of_busy_key(struct attendance *attendance)
{
    const struct fi_sentence warning = attendance->warning;

    post_notice(attendance, warning.text);
    leave_notice_until(attendance, fi_deadline_in(WARNING_MS));
}

static void send_report(struct report *report)
{
    if (report->outcome == FI_CONVERSATION_FAILED) {
        report->disturbed = false;
        cli_warn("cannot open a dialog; install a graphical pinentry, or check SSH_ASKPASS");
    }
    report->disturbed |= report->outcome == FI_KEY_BUSY;
    if (!fi_packet_send(FI_CHANNEL_FD, (struct fi_bytes){(uint8_t *)report, sizeof *report}))
        _exit(1);
    sodium_memzero(&report->pin, sizeof report->pin);
}

void attend(const struct visit *visit)
{
    struct attendance attendance = {.visit = visit, .report.kind = REPORT_END};
    struct report *const report = &attendance.report;
    const struct fi_dialogue dialogue = {&attendance, "this", show, answer, is_cancelled};
    struct fi_credentials credentials = {0};
    struct fi_child prover = {.channel = -1};
    struct fi_event result = {0};
    struct fi_fault fault;

    sodium_mlock(&report->pin, sizeof report->pin);
    const bool ok = read_request(&attendance, &credentials, &fault) &&
                    fi_prover_begin(&prover, &attendance.request, &dialogue, &result, &fault) &&
                    (attendance.approved || fi_fail(&fault, FI_REFUSED));
    if (!ok && attendance.stopped)
        fi_fail(&fault, FI_REFUSED);
    report->outcome = ok ? FI_VERIFIED : fault.reason;
    if (!ok) {
        sodium_memzero(&report->pin, sizeof report->pin);
        result = failure_for(&result, fault.reason);
        /* The key must be free before the caller tries its next route. */
        fi_prover_end(&prover);
    }
    /* The listener must know before the caller, who may be back at once. */
    send_report(report);
    fi_event_send(visit->socket, &result);
    sodium_memzero(&result, sizeof result);
    leave_notice_until(&attendance, attendance.withdrawn_at + WITHDRAWN_MS);
    fi_prover_end(&prover);
    if (report->outcome == FI_KEY_BUSY)
        warn_of_busy_key(&attendance);
    _exit(0);
}
