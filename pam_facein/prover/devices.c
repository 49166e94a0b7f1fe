#include "pam_facein/prover/devices.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fido.h>
#include <string.h>
#include <unistd.h>

#include "common/text.h"

#define HIDRAW_PREFIX "/dev/hidraw"
#define HIDRAW_CLASS "/sys/class/hidraw"

static bool describe(struct device *device, const fido_dev_info_t *info)
{
    const char *const path = fido_dev_info_path(info);
    const char *const product = fido_dev_info_product_string(info);

    device->name[0] = '\0';
    fi_append(device->name, sizeof device->name, "%s",
              product != NULL && product[0] != '\0' ? product : "security key");
    /* NFC and smart-card readers cannot be handed to a worker as a descriptor. */
    return path != NULL && strncmp(path, HIDRAW_PREFIX, strlen(HIDRAW_PREFIX)) == 0 &&
           fi_span_copy(fi_span_of(path), device->path, sizeof device->path) &&
           stat(path, &device->node) == 0;
}

size_t devices_list(struct device found[static DEVICES_MAX])
{
    fido_dev_info_t *list = fido_dev_info_new(DEVICES_MAX);
    size_t listed = 0;
    size_t count = 0;

    if (list != NULL && fido_dev_info_manifest(list, DEVICES_MAX, &listed) == FIDO_OK) {
        for (size_t i = 0; i < listed; i++)
            count += describe(&found[count], fido_dev_info_ptr(list, i)) ? 1 : 0;
    }
    fido_dev_info_free(&list, DEVICES_MAX);
    return count;
}

/* libfido2 passes over nodes that it cannot open, but sysfs shows their descriptors to anyone. */
static bool is_forbidden_key(const char *name)
{
    static const uint8_t fido_usage_page[] = {0x06, 0xd0, 0xf1};
    uint8_t start[sizeof fido_usage_page];
    char node[64] = "";
    char descriptor[128] = "";

    if (!fi_append(node, sizeof node, "/dev/%s", name) ||
        faccessat(AT_FDCWD, node, R_OK | W_OK, AT_EACCESS) == 0 || errno == ENOENT)
        return false;
    fi_append(descriptor, sizeof descriptor, HIDRAW_CLASS "/%s/device/report_descriptor", name);
    const int fd = open(descriptor, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    const bool is_key = read(fd, start, sizeof start) == (ssize_t)sizeof start &&
                        memcmp(start, fido_usage_page, sizeof start) == 0;
    close(fd);
    return is_key;
}

bool devices_any_forbidden(void)
{
    DIR *const class = opendir(HIDRAW_CLASS);
    const struct dirent *entry;
    bool found = false;

    if (class == NULL)
        return false;
    while (!found && (entry = readdir(class)) != NULL)
        found = entry->d_name[0] != '.' && is_forbidden_key(entry->d_name);
    closedir(class);
    return found;
}

bool device_same(const struct device *a, const struct device *b)
{
    return strcmp(a->path, b->path) == 0 && a->node.st_ino == b->node.st_ino &&
           a->node.st_ctim.tv_sec == b->node.st_ctim.tv_sec &&
           a->node.st_ctim.tv_nsec == b->node.st_ctim.tv_nsec;
}
