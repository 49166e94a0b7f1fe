#include "common/channel/event.h"

#include <sodium.h>
#include <string.h>

#define REQUEST_VERSION 1
#define PACKET_MAX (FI_CREDENTIAL_LINE_SIZE + 16)
#define REQUEST_MAX (FI_LONG_CHALLENGE_MAX + 1024)
#define ASKS_FIRST 0x80 /* in the byte of the PIN's mode */
#define REQUEST_WAIT_MS 5000
#define PROBE_BASE_MS 2000
#define PROBE_EACH_MS 50

struct fi_event fi_event_of(enum fi_event_type type)
{
    return (struct fi_event){.type = (uint8_t)type, .credential = FI_UNKNOWN, .tries = FI_UNKNOWN};
}

struct fi_event fi_event_error(enum fi_reason reason)
{
    struct fi_event event = fi_event_of(FI_EVENT_ERROR);
    event.reason = (uint8_t)fi_reason_in_first_release(reason);
    event.detail = event.reason != reason ? (uint8_t)reason : 0;
    return event;
}

enum fi_reason fi_event_reason(const struct fi_event *event)
{
    const enum fi_reason nearest = fi_reason_from_prover(event->reason);
    const enum fi_reason exact = fi_reason_from_prover(event->detail);

    return fi_reason_in_first_release(exact) == nearest ? exact : nearest;
}

bool fi_event_send(int channel, const struct fi_event *event)
{
    uint8_t bytes[PACKET_MAX];
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);

    fi_write_u8(&packet, event->type);
    fi_write_u8(&packet, event->reason);
    fi_write_u8(&packet, event->credential);
    fi_write_u8(&packet, event->tries);
    fi_write_u8(&packet, event->abilities);
    fi_write_text(&packet, FI_PREFIX_16, event->text);
    const bool sent =
        !packet.failed && fi_packet_send(channel, (struct fi_bytes){bytes, packet.length});
    sodium_memzero(bytes, packet.length);
    return sent;
}

bool fi_event_decode(struct fi_event *event, struct fi_bytes packet)
{
    struct fi_reader reader = fi_reader_over(packet.data, packet.length);

    event->type = fi_read_u8(&reader);
    event->reason = fi_read_u8(&reader);
    event->credential = fi_read_u8(&reader);
    event->tries = fi_read_u8(&reader);
    event->abilities = fi_read_u8(&reader);
    fi_read_text(&reader, FI_PREFIX_16, event->text, sizeof event->text);
    return fi_read_done(&reader);
}

enum fi_receipt fi_event_receive(int channel, struct fi_event *event, int wait_milliseconds)
{
    uint8_t bytes[PACKET_MAX];
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);
    enum fi_receipt receipt = fi_packet_receive(channel, &packet, wait_milliseconds);

    if (receipt == FI_RECEIVED && !fi_event_decode(event, (struct fi_bytes){bytes, packet.length}))
        receipt = FI_RECEIVED_END;
    sodium_memzero(bytes, packet.length);
    return receipt;
}

/* A short challenge goes as its line, and a long one, which has none, as its bytes. */
static void write_challenge(struct fi_writer *packet, const struct fi_request *request)
{
    uint8_t bytes[FI_LONG_CHALLENGE_MAX];
    struct fi_writer field = fi_writer_over(bytes, sizeof bytes);
    char line[FI_LINE_SIZE] = "";

    if (fi_route_is_long(request->channel))
        fi_challenge_write(&field, &request->challenge);
    else if (fi_traits(request->operation)->no_challenge ||
             fi_challenge_format(&request->challenge, line))
        fi_write_raw(&field, line, strlen(line));
    else
        field.failed = true;
    packet->failed |= field.failed;
    fi_write_field(packet, FI_PREFIX_16, bytes, field.length);
}

static bool read_challenge(struct fi_request *request, struct fi_bytes field)
{
    const struct fi_span line = {(const char *)field.data, field.length};
    struct fi_fault ignored;

    if (fi_route_is_long(request->channel))
        return fi_long_challenge_read(&request->challenge, field, &ignored);
    return fi_traits(request->operation)->no_challenge ||
           fi_challenge_parse(&request->challenge, line, &ignored);
}

bool fi_request_send(int channel, const struct fi_request *request)
{
    uint8_t bytes[REQUEST_MAX];
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);
    struct fi_event event = fi_event_of(FI_EVENT_CREDENTIAL);

    fi_write_u8(&packet, REQUEST_VERSION);
    fi_write_u8(&packet, (uint8_t)request->operation);
    fi_write_u8(&packet, (uint8_t)request->channel);
    fi_write_u8(&packet, (uint8_t)(request->pin_mode | (request->asks_first ? ASKS_FIRST : 0)));
    fi_write_u16(&packet, request->timeout);
    fi_write_u16(&packet, request->wait);
    fi_write_u8(&packet, request->suite != NULL ? request->suite->id : 0);
    write_challenge(&packet, request);
    fi_binding_write(&packet, &request->binding);
    fi_write_text(&packet, FI_PREFIX_8, request->socket);
    fi_write_u8(&packet, (uint8_t)request->credentials->count);
    bool ok = !packet.failed && fi_packet_send(channel, (struct fi_bytes){bytes, packet.length});
    for (size_t i = 0; ok && i < request->credentials->count; i++)
        ok = fi_credential_format(&request->credentials->items[i], event.text) &&
             fi_event_send(channel, &event);
    return ok;
}

static bool receive_credentials(int channel, struct fi_credentials *credentials, uint8_t count)
{
    struct fi_event event;
    struct fi_credential credential;
    struct fi_fault fault;
    bool ok = true;

    while (ok && count-- > 0)
        ok = fi_event_receive(channel, &event, REQUEST_WAIT_MS) == FI_RECEIVED &&
             event.type == FI_EVENT_CREDENTIAL &&
             fi_credential_parse(&credential, fi_span_of(event.text), &fault) &&
             fi_credentials_add(credentials, &credential, &fault);
    return ok;
}

bool fi_request_receive(int channel, struct fi_request *request, struct fi_credentials *credentials)
{
    uint8_t bytes[REQUEST_MAX];
    struct fi_writer packet = fi_writer_over(bytes, sizeof bytes);

    *request = (struct fi_request){.credentials = credentials};
    if (fi_packet_receive(channel, &packet, REQUEST_WAIT_MS) != FI_RECEIVED)
        return false;
    struct fi_reader reader = fi_reader_over(bytes, packet.length);
    const uint8_t version = fi_read_u8(&reader);
    request->operation = (enum fi_operation)fi_read_u8(&reader);
    request->channel = (enum fi_route)fi_read_u8(&reader);
    const uint8_t mode = fi_read_u8(&reader);
    request->pin_mode = (enum fi_pin_mode)(mode & ~ASKS_FIRST);
    request->asks_first = (mode & ASKS_FIRST) != 0;
    request->timeout = fi_read_u16(&reader);
    request->wait = fi_read_u16(&reader);
    request->suite = fi_suite_numbered(fi_read_u8(&reader));
    const struct fi_bytes challenge = fi_read_field(&reader, FI_PREFIX_16);
    fi_binding_read(&reader, &request->binding);
    fi_read_text(&reader, FI_PREFIX_8, request->socket, sizeof request->socket);
    const uint8_t count = fi_read_u8(&reader);
    return version == REQUEST_VERSION && fi_read_done(&reader) &&
           request->pin_mode <= FI_PIN_MODE_SEEN && read_challenge(request, challenge) &&
           receive_credentials(channel, credentials, count);
}

int64_t fi_request_probe_milliseconds(const struct fi_request *request)
{
    return PROBE_BASE_MS + PROBE_EACH_MS * (int64_t)request->credentials->count;
}
