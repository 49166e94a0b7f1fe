#include "common/channel/password_check.h"

#include <sodium.h>
#include <string.h>

#include "common/base/clock.h"
#include "common/base/escape.h"
#include "common/system/child.h"

#define POLL_MS 50
#define GRACE_MS 300

enum fi_password_check fi_password_check(const char *user, const char *text, struct fi_fault *fault)
{
    const int64_t deadline = fi_deadline_in(1000 * (int64_t)FI_PASSWORD_SECONDS);
    const size_t name_size = strlen(user) + 1;
    const size_t size = name_size + strlen(text) + 1;
    uint8_t packet[FI_PASSWORD_PACKET_MAX];
    uint8_t reply = FI_PASSWORD_UNKNOWN;
    struct fi_writer received = {.data = &reply, .capacity = 1};
    enum fi_receipt receipt = FI_RECEIVED_END;
    struct fi_child helper;

    if (text[0] == '\0' || size > sizeof packet ||
        !fi_child_spawn(&helper, FI_PASSWORD_PATH, fault))
        return FI_PASSWORD_UNKNOWN;
    memcpy(packet, user, name_size);
    memcpy(packet + name_size, text, size - name_size);
    if (fi_packet_send(helper.channel, (struct fi_bytes){packet, size}))
        receipt = FI_RECEIVED_NOTHING;
    sodium_memzero(packet, sizeof packet);
    while (receipt == FI_RECEIVED_NOTHING && !fi_deadline_passed(deadline))
        receipt = fi_packet_receive(helper.channel, &received, POLL_MS);
    fi_child_end(&helper, GRACE_MS);
    return receipt == FI_RECEIVED && reply <= FI_PASSWORD_ABSENT ? (enum fi_password_check)reply
                                                                 : FI_PASSWORD_UNKNOWN;
}

static bool does_not_admit(const char *user, const char *text, struct fi_fault *fault)
{
    const enum fi_password_check found = fi_password_check(user, text, fault);

    return found == FI_PASSWORD_DIFFERS || found == FI_PASSWORD_ABSENT ||
           fi_failf(fault, FI_REFUSED, "%s is the login password of %s",
                    found == FI_PASSWORD_MATCHES ? "that" : "cannot tell whether that",
                    fi_shown(user).text);
}

/* Many people give root their own password, which su then takes. */
bool fi_password_is_harmless(const char *user, const char *text, struct fi_fault *fault)
{
    return does_not_admit(user, text, fault) && does_not_admit("root", text, fault);
}
