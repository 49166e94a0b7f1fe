/* Carries HID reports between the key and the host. */
#ifndef SOFTKEY_TRANSPORT_H
#define SOFTKEY_TRANSPORT_H

#include <stdbool.h>
#include <stdint.h>

enum {
    REPORT_SIZE = 64
};

struct transport {
    const char *name;
    /* Appears to the host, prints one line that says where, and returns a descriptor to poll. */
    int (*attach)(void);
    /* Called when the descriptor is readable; false if no whole report has come. */
    bool (*receive)(uint8_t report[REPORT_SIZE]);
    void (*send)(const uint8_t report[REPORT_SIZE]);
    /* Drops what earlier clients left unread. NULL where each client has its own queue. */
    void (*discard_unread)(void);
};

extern const struct transport pty_transport, uhid_transport;

#endif
