/* The name that a USB device gives itself, as sysfs passes it on. */
#include "pam_facein/prover/broker/devices.c" // NOLINT(bugprone-suspicious-include)

#include "tests/fuzz/system/stand_in.h"

PARSER('n', device_name)
{
    struct device device = {.path = ""};

    stand_in_for("/device/uevent", input);
    if (!read_uevent(&device, "hidraw0"))
        return;
    REQUIRE(device.name[0] != '\0' && strchr(device.name, '\n') == NULL);
    REQUIRE(strcmp(device.name, "security key") == 0 ||
            memmem(input.text, input.length, device.name, strlen(device.name)) != NULL);
}
