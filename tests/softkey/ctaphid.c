#include "ctaphid.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "ctap2.h"
#include "events.h"
#include "presence.h"
#include "u2f.h"

#define BROADCAST UINT32_MAX

enum {
    HID_PING = 0x81,
    HID_MSG = 0x83,
    HID_INIT = 0x86,
    HID_CBOR = 0x90,
    HID_CANCEL = 0x91,
    HID_KEEPALIVE = 0xbb,
    HID_ERROR = 0xbf,
};
enum {
    INVALID_COMMAND = 0x01,
    INVALID_LENGTH = 0x03,
    INVALID_SEQUENCE = 0x04,
    CHANNEL_BUSY = 0x06,
    INVALID_CHANNEL = 0x0b,
};
enum {
    CAN_CBOR = 0x04,
    CANNOT_MSG = 0x08,
    STATUS_UPNEEDED = 2,
    NONCE_SIZE = 8
};
enum {
    TYPE = 4,
    FIRST_HEADER = 7,
    NEXT_HEADER = 5,
    IS_FIRST = 0x80
};
enum {
    PACKET_US = 2000,
    COMMAND_US = 30000,
    U2F_CHECK_MS = 50,
    GARBAGE_SIZE = 150
};

static const struct transport *transport;
static int transport_fd;
static uint32_t last_channel;

/* The request being received or carried out. */
static struct {
    uint32_t channel;
    uint8_t command, sequence;
    size_t size;
    struct buffer body;
    bool abandoned, channel_is_lost;
} request;

static void model_delay(useconds_t microseconds)
{
    if (key->modelled)
        usleep(microseconds);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static uint32_t channel_of(const uint8_t *report)
{
    return (uint32_t)report[0] << 24 | (uint32_t)report[1] << 16 | (uint32_t)report[2] << 8 |
           report[3];
}

static bool receive(uint8_t report[REPORT_SIZE], int timeout_ms)
{
    struct pollfd readable = {.fd = transport_fd, .events = POLLIN};
    if (poll(&readable, 1, timeout_ms) <= 0 || !transport->receive(report))
        return false;
    model_delay(PACKET_US);
    return true;
}

static void send_message(uint32_t channel, uint8_t command, const uint8_t *body, size_t size)
{
    size_t sent = 0;
    for (unsigned index = 0; index == 0 || sent < size; index++) {
        struct buffer report = {0};
        buffer_add_number(&report, channel, 4);
        buffer_add_number(&report, index ? index - 1 : command, 1);
        if (index == 0)
            buffer_add_number(&report, (uint32_t)size, 2);
        size_t part = smaller(size - sent, REPORT_SIZE - report.size);
        buffer_add(&report, body + sent, part);
        sent += part;
        model_delay(PACKET_US);
        transport->send(report.bytes);
    }
}

static void send_error(uint32_t channel, uint8_t code)
{
    send_message(channel, HID_ERROR, &code, 1);
}

/* Plays the hang and garbage switches. Returns whether that disposed of the request. */
static bool misbehave(uint32_t channel, uint8_t command, unsigned stage)
{
    if (key->hang != FAULT_NEVER && stage >= key->hang) {
        log_event("fault mode=hang");
        return true;
    }
    if (key->garbage == FAULT_NEVER || stage < key->garbage)
        return false;
    /* A leading OK makes the host parse the rest. */
    uint8_t noise[GARBAGE_SIZE] = {OK};
    random_bytes(noise + 1, sizeof noise - 1);
    log_event("fault mode=garbage");
    send_message(channel, command, noise, sizeof noise);
    return true;
}

static bool speaks_u2f(void)
{
    return key->u2f_only || !key->always_uv;
}

static void answer_init(uint32_t channel, const uint8_t *nonce)
{
    static const uint8_t versions[] = {2, 1, 0, 0};
    log_event("init");
    if (transport->discard_unread)
        transport->discard_unread();
    if (misbehave(channel, HID_INIT, FAULT_AT_INIT))
        return;
    struct buffer reply = {0};
    buffer_add(&reply, nonce, NONCE_SIZE);
    if (channel == BROADCAST)
        last_channel = key->one_channel ? 1 : last_channel + 1;
    buffer_add_number(&reply, channel == BROADCAST ? last_channel : channel, 4);
    buffer_add(&reply, versions, sizeof versions);
    buffer_add_number(&reply, (key->u2f_only ? 0U : CAN_CBOR) | (speaks_u2f() ? 0U : CANNOT_MSG),
                      1);
    if (key->crowded) {
        struct buffer other = reply;
        other.bytes[0] ^= 1;
        send_message(channel, HID_INIT, other.bytes, other.size);
    }
    send_message(channel, HID_INIT, reply.bytes, reply.size);
}

static void run_command(unsigned stage, void (*handle)(const struct buffer *, struct buffer *))
{
    if (misbehave(request.channel, request.command, stage))
        return;
    struct buffer reply = {0};
    model_delay(COMMAND_US);
    handle(&request.body, &reply);
    if (!request.abandoned)
        send_message(request.channel, request.command, reply.bytes, reply.size);
}

static void dispatch(void)
{
    uint32_t channel = request.channel;
    if (request.command == HID_INIT && request.size == NONCE_SIZE)
        answer_init(channel, request.body.bytes);
    else if (channel == 0 || channel > last_channel)
        send_error(channel, INVALID_CHANNEL);
    else if (request.command == HID_CBOR && !key->u2f_only)
        run_command(ctap2_fault_stage(&request.body), ctap2_handle);
    else if (request.command == HID_MSG && speaks_u2f())
        run_command(u2f_fault_stage(&request.body), u2f_handle);
    else if (request.command == HID_PING)
        send_message(channel, HID_PING, request.body.bytes, request.size);
    else if (request.command != HID_CANCEL)
        send_error(channel, INVALID_COMMAND);
}

/* Returns whether `report` completed a request. */
static bool assemble(const uint8_t *report)
{
    size_t header = NEXT_HEADER;
    uint8_t error = 0;
    if (report[TYPE] & IS_FIRST) {
        header = FIRST_HEADER;
        request.channel = channel_of(report);
        request.command = report[TYPE];
        request.size = (size_t)report[TYPE + 1] << 8 | report[TYPE + 2];
        request.body.size = request.sequence = 0;
        request.abandoned = request.channel_is_lost = false;
        if (request.size > MESSAGE_MAX)
            error = INVALID_LENGTH;
    } else if (channel_of(report) != request.channel || request.body.size == request.size) {
        return false;
    } else if (report[TYPE] != request.sequence++) {
        error = INVALID_SEQUENCE;
    }
    if (error) {
        send_error(request.channel, error);
        request.size = request.body.size;
        return false;
    }
    buffer_add(&request.body, report + header,
               smaller(request.size - request.body.size, REPORT_SIZE - header));
    return request.body.size == request.size;
}

void ctaphid_ask_for_touch(void)
{
    static const uint8_t status = STATUS_UPNEEDED;
    send_message(request.channel_is_lost ? 0 : request.channel, HID_KEEPALIVE, &status, 1);
}

bool ctaphid_cancelled_within(int milliseconds)
{
    uint8_t report[REPORT_SIZE];
    if (!receive(report, milliseconds) || !(report[TYPE] & IS_FIRST))
        return false;
    uint32_t channel = channel_of(report);
    bool is_ours = channel == request.channel;
    if (report[TYPE] == HID_CANCEL)
        return is_ours;
    if (report[TYPE] == HID_INIT &&
        (is_ours || key->init_while_busy || key->loses_channel || key->one_channel)) {
        answer_init(channel, report + FIRST_HEADER);
        request.abandoned = is_ours;
        request.channel_is_lost = key->loses_channel;
        return is_ours;
    }
    log_event("busy");
    if (!key->one_channel)
        send_error(channel, CHANNEL_BUSY);
    return false;
}

void ctaphid_serve(const struct transport *chosen)
{
    transport = chosen;
    transport_fd = transport->attach();
    log_event("plugged");
    fflush(stdout);
    for (;;) {
        uint8_t report[REPORT_SIZE];
        if (receive(report, presence_expire() ? U2F_CHECK_MS : -1) && assemble(report))
            dispatch();
    }
}
