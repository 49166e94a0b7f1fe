/* Finding security keys and whoever is using them. No reply from a key is read here. */
#ifndef FACEIN_PROVER_BROKER_DEVICES_H
#define FACEIN_PROVER_BROKER_DEVICES_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/stat.h>

#include "common/base/wire.h"

#define DEVICES_MAX 16

struct device {
    char path[32];
    char name[64];
    struct stat node;
};

/* The attached keys, whether or not we may open them. */
size_t devices_list(struct device found[static DEVICES_MAX]);
/* Whether a HID report descriptor names FIDO's usage page. */
bool device_descriptor_is_fido(struct fi_bytes descriptor);
/* False for a key plugged in afresh under the same name, and once udev has changed its node. */
bool device_same(const struct device *a, const struct device *b);
/* Writes "NAME (pid N)" for the process that is using the device, or nothing if unknown. */
void device_name_user(const struct device *device, char *out, size_t size);

#endif
