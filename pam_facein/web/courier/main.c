/* facein-courier: posts a sealed request to the relay and passes up what comes back. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/settings/settings.h"
#include "pam_facein/web/courier/relay.h"

#define FIRST_PAUSE_MS 250
#define LONGEST_PAUSE_MS 4000

/* Without the first, a relay that is set up for it would pass a copy to Google. */
static const char *const mailbox_headers[] = {"Firebase: no", "Content-Type: text/plain", NULL};

struct errand {
    char text[FI_COURIER_ERRAND_MAX];
    const char *fields[FI_ERRAND_FIELDS];
    uint64_t seconds;
};

static bool read_errand(struct errand *errand)
{
    char *next = errand->text;

    for (size_t i = 0; i < FI_ERRAND_FIELDS; i++) {
        if (fgets(next, (int)(errand->text + sizeof errand->text - next), stdin) == NULL)
            return false;
        char *const end = strchr(next, '\n');
        if (end == NULL)
            return false;
        *end = '\0';
        errand->fields[i] = next;
        next = end + 1;
    }
    return strcmp(errand->fields[FI_ERRAND_TAG], FI_COURIER_TAG) == 0 &&
           fi_span_number(fi_span_of(errand->fields[FI_ERRAND_SECONDS]), FI_SECONDS_MAX,
                          &errand->seconds);
}

static void report(enum fi_report kind, const char *text)
{
    printf("%c%.*s\n", kind, (int)strcspn(text, "\n"), text);
    fflush(stdout);
}

static void report_line(const char *line)
{
    report(FI_REPORT_LINE, line);
}

static void notify(struct relay *relay, const struct errand *errand)
{
    char click[sizeof "Click: " + FI_WEB_LINK_SIZE] = "";
    const char *const headers[] = {"Title: FaceIn", "Priority: high", "Content-Type: text/plain",
                                   click, NULL};

    fi_append(click, sizeof click, "Click: %s", errand->fields[FI_ERRAND_NOTICE_LINK]);
    if (!relay_post(relay, errand->fields[FI_ERRAND_NOTICE_TOPIC], headers,
                    errand->fields[FI_ERRAND_NOTICE_TEXT], fi_deadline_in(FI_COURIER_REACH_MS)))
        report(FI_REPORT_NOT_NOTIFIED, relay->cause);
}

/* A relay that has listened once is tried again until the end, as the network may come back. */
static void listen_for_replies(struct relay *relay, const char *topic, int64_t deadline)
{
    static struct mailbox mailbox = {.deliver = report_line};
    const int64_t open_deadline = fi_deadline_in(fi_deadline_left(deadline, FI_COURIER_REACH_MS));

    for (int pause = FIRST_PAUSE_MS; !relay->dismissed;
         pause += pause < LONGEST_PAUSE_MS ? pause : 0) {
        relay_listen(relay, topic, &mailbox, open_deadline, deadline);
        const int64_t end = relay->listened ? deadline : open_deadline;
        if (!relay->flooded)
            relay_pause(relay, fi_deadline_left(end, pause));
        if (relay->flooded || fi_deadline_passed(end))
            break;
    }
    if (relay->flooded)
        report(FI_REPORT_FAILED, "it sends junk");
    else
        report(relay->listened ? FI_REPORT_TIME_UP : FI_REPORT_FAILED, relay->cause);
}

static bool run(const struct errand *errand)
{
    struct relay relay = {.connections = curl_multi_init(), .url = errand->fields[FI_ERRAND_RELAY]};
    const char *const topic = errand->fields[FI_ERRAND_REQUEST_TOPIC];

    if (relay.connections == NULL)
        return false;
    if (!relay_post(&relay, topic, mailbox_headers, errand->fields[FI_ERRAND_REQUEST],
                    fi_deadline_in(FI_COURIER_REACH_MS))) {
        report(FI_REPORT_FAILED, relay.cause);
        return false;
    }
    const int64_t deadline = fi_deadline_in(1000 * (int64_t)errand->seconds);
    report(FI_REPORT_POSTED, "");
    if (errand->fields[FI_ERRAND_NOTICE_TOPIC][0] != '\0')
        notify(&relay, errand);
    listen_for_replies(&relay, errand->fields[FI_ERRAND_REPLY_TOPIC], deadline);
    relay.dismissed = true;
    return relay_post(&relay, topic, mailbox_headers, "closed",
                      fi_deadline_in(FI_COURIER_CLOSE_MS));
}

int main(void)
{
    static struct errand errand;

    if (geteuid() == 0 || isatty(STDIN_FILENO) == 1 || !read_errand(&errand)) {
        fputs("facein-courier: this program is started by FaceIn, not by hand\n", stderr);
        return 2;
    }
    /* Couriers share an account, and one that a relay has subverted must not read the others. */
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        signal(SIGPIPE, SIG_IGN) == SIG_ERR || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return 1;
    /* A name that is still being looked up would hold up libcurl's own tidying. */
    _exit(run(&errand) ? 0 : 1);
}
