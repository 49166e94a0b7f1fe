#include "pam_facein/prover/worker/hid.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "common/base/clock.h"

#define FRAME_SIZE 64
#define FRAME_INIT 0x86
#define FRAME_CBOR 0x90
#define FRAME_ERROR 0xbf
#define FRAME_KEEPALIVE 0xbb
#define CTAP_MAKE_CREDENTIAL 0x01
#define CTAP_GET_ASSERTION 0x02
#define CTAP_GET_INFO 0x04
#define CTAP_CLIENT_PIN 0x06
#define INIT_REPLY_SIZE 17
#define ERROR_CHANNEL_BUSY 0x06
#define KEEPALIVE_NEEDS_TOUCH 0x02
#define SLOW_MS 1000  /* no key works this long on a probe unless it waits for a person */
#define QUEUED_MAX 64 /* the reports that hidraw keeps for a reader */

/* libfido2 passes its open hook nothing but a path. A worker has one key. */
static struct link the_link;

static int broken(struct link *link, enum fi_reason trouble)
{
    if (!link->broken)
        link->trouble = trouble;
    link->broken = true;
    return -1;
}

static void *link_open(const char *path)
{
    (void)path;
    return &the_link;
}

static void link_close(void *handle)
{
    (void)handle;
}

static void note_waiting(struct link *link, uint8_t status)
{
    struct exchange *const exchange = &link->exchange;

    exchange->blinked = exchange->blinked || status == KEEPALIVE_NEEDS_TOUCH;
    if (exchange->blinked && link->cue_when_blinking) {
        const struct fi_event cue = fi_event_of(FI_EVENT_TOUCH);
        link->cue_when_blinking = !fi_event_send(link->broker, &cue);
    }
    if (!link->probing || link->held || exchange->cancelled)
        return;
    /* Some keys want a touch before they refuse a foreign handle. Nobody was cued to give one. */
    if (exchange->blinked && !link->may_be_locked) {
        exchange->cancelled = fido_dev_cancel(link->owner) == FIDO_OK;
    } else if (exchange->blinked || fi_deadline_passed(exchange->slow_after)) {
        const struct fi_event news = fi_event_of(FI_EVENT_PLUG_IN);
        link->held = fi_event_send(link->broker, &news);
    }
}

/* False if the frame shows that the key is serving a program that took no lock. */
static bool observe(struct link *link, const uint8_t *frame, size_t length)
{
    struct fi_reader reader = fi_reader_over(frame, length);
    const uint32_t channel_id = fi_read_u32(&reader);
    const bool ours = channel_id == link->channel_id;
    const uint8_t command = fi_read_u8(&reader);
    const uint8_t status = fi_read_u16(&reader) > 0 ? fi_read_u8(&reader) : 0;

    if (command != FRAME_KEEPALIVE)
        return !ours || command != FRAME_ERROR || status != ERROR_CHANNEL_BUSY;
    /* Solo and Nitrokey go on with channel 0 once another program has asked for a channel. */
    if (link->exchange.may_wait && (ours || channel_id == 0)) {
        note_waiting(link, status);
        return true;
    }
    return ours;
}

/* Every program sees every channel that is granted, and libfido2 fails on another's. */
static bool grants_another_channel(const struct link *link, const uint8_t *frame, size_t length)
{
    struct fi_reader reader = fi_reader_over(frame, length);

    fi_read_u32(&reader);
    return fi_read_u8(&reader) == FRAME_INIT && fi_read_u16(&reader) == INIT_REPLY_SIZE &&
           !fi_bytes_equal(fi_read_view(&reader, sizeof link->nonce),
                           (struct fi_bytes){link->nonce, sizeof link->nonce});
}

/* There is no timeout here: the broker keeps the time, and hangs up when it is over. */
static int read_frame(struct link *link, uint8_t *frame, size_t size)
{
    struct pollfd watch[] = {{.fd = link->device, .events = POLLIN},
                             {.fd = link->broker, .events = POLLIN}};

    if (link->broken)
        return -1;
    while (poll(watch, FI_COUNT(watch), -1) < 0) {
        if (errno != EINTR)
            return broken(link, FI_SYSTEM_ERROR);
    }
    if (watch[1].revents != 0)
        return broken(link, FI_REFUSED);
    const ssize_t length = read(link->device, frame, size);
    if (length <= 0)
        return broken(link, FI_KEY_UNPLUGGED);
    return observe(link, frame, (size_t)length) ? (int)length : broken(link, FI_KEY_BUSY);
}

static int link_read(void *handle, unsigned char *frame, size_t size, int milliseconds)
{
    struct link *const link = handle;
    int length;

    (void)milliseconds;
    if (link->replay.next != NULL) {
        fi_read_into(&link->replay, frame, size);
        return link->replay.failed ? -1 : (int)size;
    }
    do
        length = read_frame(link, frame, size);
    while (length > 0 && grants_another_channel(link, frame, (size_t)length));
    if (link->recording && length > 0)
        fi_write_raw(&link->info, frame, (size_t)length);
    return length;
}

/* It fails either way, so that libfido2 goes no further. */
static int send_ahead(struct link *link, const uint8_t *report, size_t size, uint8_t request)
{
    link->sent_ahead = request == CTAP_CLIENT_PIN && size == sizeof link->ahead &&
                       write(link->device, report, size) == (ssize_t)size;
    if (link->sent_ahead)
        memcpy(link->ahead, report, size);
    return -1;
}

static int catch_up(struct link *link, const uint8_t *report, size_t size)
{
    link->sent_ahead = false;
    return size == sizeof link->ahead && memcmp(report, link->ahead, size) == 0
               ? (int)size
               : broken(link, FI_KEY_FAULT);
}

static int link_write(void *handle, const unsigned char *report, size_t size)
{
    struct link *const link = handle;
    struct fi_reader reader = fi_reader_over(report, size);

    fi_read_u8(&reader); /* the report's number */
    link->channel_id = fi_read_u32(&reader);
    const uint8_t command = fi_read_u8(&reader);
    const uint16_t length = fi_read_u16(&reader);
    const uint8_t request = command == FRAME_CBOR ? fi_read_u8(&reader) : 0;
    const bool asks_info = length == 1 && request == CTAP_GET_INFO;
    if (command == FRAME_CBOR)
        link->exchange = (struct exchange){.may_wait = request == CTAP_MAKE_CREDENTIAL ||
                                                       request == CTAP_GET_ASSERTION,
                                           .slow_after = fi_deadline_in(SLOW_MS)};
    if (command == FRAME_INIT && length == sizeof link->nonce)
        fi_read_into(&reader, link->nonce, sizeof link->nonce);

    link->replay = fi_reader_over(NULL, 0);
    link->recording = false;
    if (link->sending_ahead)
        return send_ahead(link, report, size, request);
    if (link->sent_ahead)
        return catch_up(link, report, size);
    link->recording = asks_info && link->info.length == 0;
    if (asks_info && !link->recording && !link->info.failed)
        link->replay = fi_reader_over(link->info.data, link->info.length);
    else if (write(link->device, report, size) != (ssize_t)size)
        return broken(link, FI_KEY_UNPLUGGED);
    return (int)size;
}

static void discard_reports(int fd)
{
    struct pollfd watch = {.fd = fd, .events = POLLIN};
    uint8_t frame[FRAME_SIZE];

    for (int i = 0; i < QUEUED_MAX && poll(&watch, 1, 0) == 1; i++) {
        if (read(fd, frame, sizeof frame) <= 0)
            return;
    }
}

struct link *link_attach(fido_dev_t *device, int fd, int broker)
{
    static const fido_dev_io_t io = {link_open, link_close, link_read, link_write};

    discard_reports(fd);
    the_link = (struct link){.owner = device, .device = fd, .broker = broker};
    the_link.info = fi_writer_over(the_link.info_frames, sizeof the_link.info_frames);
    return fido_dev_set_io_functions(device, &io) == FIDO_OK ? &the_link : NULL;
}
