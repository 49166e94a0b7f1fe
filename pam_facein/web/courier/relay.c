#include "pam_facein/web/courier/relay.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"

#define URL_SIZE (FI_URL_MAX + 64)
#define TICK_MS 1000
#define KEEP_ALIVE_SECONDS 15L
#define POST_TRIES 3
#define RETRY_MS 100
#define HTTP_OK 200
#define HTTP_TOO_MANY_REQUESTS 429
#define HTTP_SERVER_ERROR 500

struct transfer {
    struct relay *relay;
    CURL *handle;
    struct mailbox *mailbox; /* NULL for a post */
    int64_t open_deadline;
    int64_t deadline;
};

static long status_of(CURL *handle)
{
    long status = 0;
    return curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status) == CURLE_OK ? status : 0;
}

/* Returning less than the count ends the transfer. */
static size_t receive(char *text, size_t size, size_t count, void *context)
{
    const struct transfer *const transfer = context;
    struct relay *const relay = transfer->relay;

    (void)size;
    if (status_of(transfer->handle) != HTTP_OK)
        return 0;
    if (transfer->mailbox == NULL)
        return count;
    relay->listened = true;
    relay->flooded = !mailbox_take(transfer->mailbox, (struct fi_span){text, count});
    return relay->flooded ? 0 : count;
}

/* libcurl's defaults stand: it verifies the certificate and the name, and follows no redirect. */
static bool configure(struct transfer *transfer, const char *topic, const char *suffix)
{
    CURL *const handle = transfer->handle;
    char url[URL_SIZE] = "";

    return handle != NULL &&
           fi_append(url, sizeof url, "%s/%s%s", transfer->relay->url, topic, suffix) &&
           curl_easy_setopt(handle, CURLOPT_URL, url) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "https,http") == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_USERAGENT, "facein-courier") == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_TCP_KEEPALIVE, 1L) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_TCP_KEEPIDLE, KEEP_ALIVE_SECONDS) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_ERRORBUFFER, transfer->relay->cause) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive) == CURLE_OK &&
           curl_easy_setopt(handle, CURLOPT_WRITEDATA, transfer) == CURLE_OK;
}

static bool fail(struct relay *relay, const char *cause)
{
    snprintf(relay->cause, sizeof relay->cause, "%s", cause);
    return false;
}

static bool judge(struct relay *relay, CURLcode result, long status)
{
    if (status == HTTP_TOO_MANY_REQUESTS)
        return fail(relay, "it limits the rate of requests (HTTP 429)");
    if (status != 0 && status != HTTP_OK) {
        snprintf(relay->cause, sizeof relay->cause, "it answered with HTTP status %ld", status);
        return false;
    }
    if (result != CURLE_OK && relay->cause[0] == '\0')
        return fail(relay, curl_easy_strerror(result));
    return result == CURLE_OK;
}

/* Nothing follows the errand, so input can only be its end. */
void relay_pause(struct relay *relay, int milliseconds)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};

    if (poll(&input, 1, milliseconds) > 0)
        relay->dismissed = true;
}

/* A transfer that begins after the dismissal is the farewell, and runs to its deadline. */
static bool drive(const struct transfer *transfer)
{
    struct relay *const relay = transfer->relay;
    const unsigned int inputs = relay->dismissed ? 0 : 1;
    struct curl_waitfd input = {.fd = STDIN_FILENO, .events = CURL_WAIT_POLLIN};
    int running, queued;

    while (curl_multi_perform(relay->connections, &running) == CURLM_OK) {
        const CURLMsg *const done = curl_multi_info_read(relay->connections, &queued);
        const int64_t deadline = relay->listened ? transfer->deadline : transfer->open_deadline;

        if (done != NULL)
            return judge(relay, done->data.result, status_of(transfer->handle));
        relay_pause(relay, 0);
        if (fi_deadline_passed(deadline) || (inputs > 0 && relay->dismissed))
            return fail(relay, "it did not answer in time");
        if (curl_multi_poll(relay->connections, &input, inputs, fi_deadline_left(deadline, TICK_MS),
                            NULL) != CURLM_OK)
            break;
    }
    return fail(relay, "libcurl failed");
}

static bool perform(const struct transfer *transfer)
{
    struct relay *const relay = transfer->relay;

    relay->cause[0] = '\0';
    if (curl_multi_add_handle(relay->connections, transfer->handle) != CURLM_OK)
        return fail(relay, "libcurl failed");
    const bool ok = drive(transfer);
    curl_multi_remove_handle(relay->connections, transfer->handle);
    return ok;
}

/* ntfy with its cache in memory fails a request now and then when it is busy. */
static bool perform_post(const struct transfer *transfer)
{
    for (int tries = 1; !perform(transfer); tries++) {
        if (tries == POST_TRIES || status_of(transfer->handle) < HTTP_SERVER_ERROR)
            return false;
        relay_pause(transfer->relay, RETRY_MS);
        if (transfer->relay->dismissed)
            return false;
    }
    return true;
}

bool relay_post(struct relay *relay, const char *topic, const char *const *headers,
                const char *body, int64_t deadline)
{
    struct transfer transfer = {relay, curl_easy_init(), NULL, deadline, deadline};
    struct curl_slist *list = NULL;
    bool ok = configure(&transfer, topic, "");

    for (; ok && *headers != NULL; headers++) {
        struct curl_slist *const longer = curl_slist_append(list, *headers);
        ok = longer != NULL;
        list = ok ? longer : list;
    }
    ok = ok && curl_easy_setopt(transfer.handle, CURLOPT_HTTPHEADER, list) == CURLE_OK &&
         curl_easy_setopt(transfer.handle, CURLOPT_POSTFIELDS, body) == CURLE_OK;
    ok = ok ? perform_post(&transfer) : fail(relay, "libcurl failed");
    curl_easy_cleanup(transfer.handle);
    curl_slist_free_all(list);
    return ok;
}

void relay_listen(struct relay *relay, const char *topic, struct mailbox *mailbox,
                  int64_t open_deadline, int64_t deadline)
{
    struct transfer transfer = {relay, curl_easy_init(), mailbox, open_deadline, deadline};

    mailbox_reopen(mailbox);
    if (!configure(&transfer, topic, "/raw?since=all"))
        fail(relay, "libcurl failed");
    else if (perform(&transfer))
        fail(relay, "it does not keep a stream open");
    curl_easy_cleanup(transfer.handle);
}
