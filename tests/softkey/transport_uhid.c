/* A real HID device, made through /dev/uhid on kernels that have it. */
#include <err.h>
#include <fcntl.h>
#include <linux/uhid.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "transport.h"

/* The FIDO usage page, with one 64-byte report each way. */
static const uint8_t descriptor[] = {
    0x06, 0xd0, 0xf1, 0x09, 0x01, 0xa1, 0x01, 0x09, 0x20, 0x15, 0x00, 0x26,
    0xff, 0x00, 0x75, 0x08, 0x95, 0x40, 0x81, 0x02, 0x09, 0x21, 0x15, 0x00,
    0x26, 0xff, 0x00, 0x75, 0x08, 0x95, 0x40, 0x91, 0x02, 0xc0,
};

static int uhid;

static void submit(const struct uhid_event *event)
{
    if (write(uhid, event, sizeof *event) < 0)
        err(1, "/dev/uhid");
}

static int attach(void)
{
    uhid = open("/dev/uhid", O_RDWR | O_CLOEXEC);
    if (uhid < 0)
        err(1, "/dev/uhid");
    struct uhid_event event = {.type = UHID_CREATE2,
                               .u.create2 = {.name = "FaceIn software key",
                                             .rd_size = sizeof descriptor,
                                             .bus = BUS_USB,
                                             .vendor = 0x1209,
                                             .product = 0x0001}};
    memcpy(event.u.create2.rd_data, descriptor, sizeof descriptor);
    submit(&event);
    puts("/dev/uhid");
    return uhid;
}

static bool receive(uint8_t report[REPORT_SIZE])
{
    struct uhid_event event;
    if (read(uhid, &event, sizeof event) <= 0)
        err(1, "/dev/uhid");
    if (event.type != UHID_OUTPUT || event.u.output.size != 1 + REPORT_SIZE)
        return false;
    memcpy(report, event.u.output.data + 1, REPORT_SIZE);
    return true;
}

static void send_report(const uint8_t report[REPORT_SIZE])
{
    struct uhid_event event = {.type = UHID_INPUT2, .u.input2.size = REPORT_SIZE};
    memcpy(event.u.input2.data, report, REPORT_SIZE);
    submit(&event);
}

const struct transport uhid_transport = {"uhid", attach, receive, send_report, NULL};
