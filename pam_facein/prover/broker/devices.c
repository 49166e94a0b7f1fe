/*
 * Keys are told from other HID devices by the report descriptor that sysfs shows to anyone.
 * libfido2's own search would open every keyboard and mouse as root, pass in silence over a key
 * that we may not open, and spend some 150 system calls in libudev for each.
 */
#include "pam_facein/prover/broker/devices.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/hidraw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "common/base/text.h"

#define HIDRAW_CLASS "/sys/class/hidraw"
#define ITEM_SIZE_MASK 0x03
#define ITEM_USAGE_PAGE 0x04
#define ITEM_LONG 0xfe
#define FIDO_USAGE_PAGE "\xd0\xf1"
#define USB_BUS "0003:"

bool device_descriptor_is_fido(struct fi_bytes descriptor)
{
    static const uint8_t sizes[] = {0, 1, 2, 4};
    struct fi_reader reader = fi_reader_over(descriptor.data, descriptor.length);

    while (reader.left > 0 && !reader.failed) {
        const uint8_t item = fi_read_u8(&reader);
        const struct fi_bytes value = fi_read_view(&reader, sizes[item & ITEM_SIZE_MASK]);

        if (item == ITEM_LONG)
            return false;
        if ((item & ~ITEM_SIZE_MASK) == ITEM_USAGE_PAGE && value.length >= 2 &&
            memcmp(value.data, FIDO_USAGE_PAGE, 2) == 0)
            return true;
    }
    return false;
}

static size_t read_attribute(const char *node, const char *name, void *out, size_t size)
{
    char path[128] = "";

    fi_append(path, sizeof path, HIDRAW_CLASS "/%s/device/%s", node, name);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const ssize_t length = read(fd, out, size);
    close(fd);
    return length > 0 ? (size_t)length : 0;
}

/* Asks the device node itself, since a container's sysfs may show the class and no devices. */
static void ask_node(struct hidraw_report_descriptor *descriptor, const char *path)
{
    const int fd = open(path, O_RDONLY | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

    if (fd < 0)
        return;
    if (ioctl(fd, HIDIOCGRDESCSIZE, &descriptor->size) != 0 ||
        descriptor->size > sizeof descriptor->value || ioctl(fd, HIDIOCGRDESC, descriptor) != 0)
        descriptor->size = 0;
    close(fd);
}

/* Takes the name. False for a device on another bus than USB, such as Bluetooth. */
static bool read_uevent(struct device *device, const char *node)
{
    char text[1024];
    struct fi_lines lines =
        fi_lines_over((struct fi_span){text, read_attribute(node, "uevent", text, sizeof text)});
    struct fi_span line;

    while (fi_lines_next(&lines, &line)) {
        if (fi_span_skip_caseless(&line, "HID_ID=")) {
            if (!fi_span_skip_caseless(&line, USB_BUS))
                return false;
        } else if (device->name[0] == '\0' && fi_span_skip_caseless(&line, "HID_NAME=")) {
            fi_append(device->name, sizeof device->name, "%.*s", (int)line.length, line.text);
        }
    }
    if (device->name[0] == '\0')
        fi_append(device->name, sizeof device->name, "security key");
    return true;
}

static bool describe(struct device *device, const char *node)
{
    struct hidraw_report_descriptor descriptor;

    *device = (struct device){.path = ""};
    if (!fi_append(device->path, sizeof device->path, "/dev/%s", node) ||
        lstat(device->path, &device->node) != 0 || !S_ISCHR(device->node.st_mode))
        return false;
    descriptor.size = (uint32_t)read_attribute(node, "report_descriptor", descriptor.value,
                                               sizeof descriptor.value);
    if (descriptor.size == 0)
        ask_node(&descriptor, device->path);
    return device_descriptor_is_fido((struct fi_bytes){descriptor.value, descriptor.size}) &&
           read_uevent(device, node);
}

size_t devices_list(struct device found[static DEVICES_MAX])
{
    struct dirent **nodes = NULL;
    const int listed = scandir(HIDRAW_CLASS, &nodes, NULL, versionsort);
    size_t count = 0;

    for (int i = 0; i < listed; i++) {
        if (count < DEVICES_MAX && describe(&found[count], nodes[i]->d_name))
            count++;
        free(nodes[i]);
    }
    free(nodes);
    return count;
}

bool device_same(const struct device *a, const struct device *b)
{
    return strcmp(a->path, b->path) == 0 && a->node.st_ino == b->node.st_ino &&
           a->node.st_ctim.tv_sec == b->node.st_ctim.tv_sec &&
           a->node.st_ctim.tv_nsec == b->node.st_ctim.tv_nsec;
}
